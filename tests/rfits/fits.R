# Fits for the tests, after the packages' own examples: Rscript fits.R FOLDER PACKAGE [NAME ...]
# The chains are far too short for inference.
arguments <- commandArgs(TRUE)
suppressMessages(
  for (name in c("survival", "nlme", "splines", arguments[2])) {
    library(name, character.only = TRUE)
  }
)
set.seed(1)

# The data and models of docs/r-packages.md.
pbc <- with(
  pbcseq,
  data.frame(
    id,
    time = day / 365.25,
    log_bili = log(bili),
    albumin,
    age,
    sex,
    years = futime / 365.25,
    death = as.integer(status == 2)
  )
)
pbc_cox <- function() coxph(Surv(years, death) ~ age + sex, pbc[!duplicated(pbc$id), ], x = TRUE)
pbc_line <- function() lme(log_bili ~ time, pbc, ~ time | id)

jm_fits <- function() {
  slope <- list(fixed = ~1, indFixed = 2, random = ~1, indRandom = 2)
  quick <- function(...) jointModel(..., iter.EM = 3, GHk = 3)
  line <- function(random = ~ year | id) lme(log(serBilir) ~ drug * year, pbc2, random)
  cox <- function(right = ~drug, data = pbc2.id) {
    coxph(update(Surv(years, status2) ~ 1, right), data, x = TRUE)
  }
  aids_cox <- function() coxph(Surv(Time, death) ~ drug, aids.id, x = TRUE)
  second <- function(model, form, ...) {
    quick(model, cox(), "year", parameterization = "both", derivForm = form, ...)
  }
  curve <- function() {
    lme(log(serBilir) ~ ns(year, 2), pbc2, list(id = pdDiag(~ ns(year, 2))))
  }
  alist(
    # Not fits, but the survival data from which `peer` takes the ids.
    pbc_jm_patients = pbc[!duplicated(pbc$id), c("id", "years", "death")],
    jm_pbc2_patients = pbc2.id,
    pbc_jm_weibull = jointModel(
      pbc_line(),
      pbc_cox(),
      "time",
      parameterization = "both",
      derivForm = slope
    ),
    pbc_jm_piecewise = jointModel(
      pbc_line(),
      pbc_cox(),
      "time",
      "slope",
      method = "piecewise-PH-aGH",
      derivForm = slope
    ),
    pbc_jm_spline = jointModel(
      lme(log_bili ~ ns(time, 2), pbc, ~ ns(time, 2) | id),
      pbc_cox(),
      "time",
      method = "spline-PH-aGH"
    ),
    jm_intercept = quick(line(~ 1 | id), cox(), "year"),
    jm_survreg = quick(
      line(~ 1 | id),
      survreg(Surv(years, status2) ~ drug, pbc2.id, x = TRUE),
      "year"
    ),
    jm_interaction = quick(
      line(),
      cox(~ drug + log(age)),
      "year",
      interFact = list(value = ~drug, data = pbc2.id)
    ),
    jm_aids_slope = quick(
      lme(sqrt(CD4) ~ obstime * drug, aids, ~ obstime | patient),
      aids_cox(),
      "obstime",
      method = "spline-PH-aGH",
      parameterization = "both",
      derivForm = list(fixed = ~ 1 + drug, indFixed = c(2, 4), random = ~1, indRandom = 2)
    ),
    jm_aids_piecewise_lag = quick(
      lme(sqrt(CD4) ~ obstime * drug - drug, aids, ~ 1 | patient),
      aids_cox(),
      "obstime",
      method = "piecewise-PH-aGH",
      lag = 2,
      knots = c(5, 10)
    ),
    jm_competing = {
      long <- crLong(pbc2.id, "status", "alive")
      quick(
        lme(log(serBilir) ~ drug * ns(year, 2), pbc2, list(id = pdDiag(~year))),
        cox(~ (drug + sex) * strata + strata(strata), long),
        "year",
        method = "spline-PH-aGH",
        interFact = list(value = ~strata, data = long),
        CompRisk = TRUE,
        lng.in.kn = 1
      )
    },
    jm_strata = quick(
      line(),
      cox(~ drug + strata(hepatomegaly)),
      "year",
      method = "spline-PH-aGH",
      lng.in.kn = 2
    ),
    jm_integral = second(
      lme(log(serBilir) ~ year, pbc2, ~ year | id),
      list(
        fixed = ~ -1 + year + I(year^2 / 2),
        indFixed = 1:2,
        random = ~ -1 + year + I(year^2 / 2),
        indRandom = 1:2
      )
    ),
    jm_dns = second(
      curve(),
      list(
        fixed = ~ 0 + dns(year, 2),
        indFixed = 2:3,
        random = ~ 0 + dns(year, 2),
        indRandom = 2:3
      )
    ),
    jm_ordered_exponential = {
      grade <- function(data) cut(data$age, c(0, 45, 55, 99), ordered_result = TRUE)
      pbc2$band <- grade(pbc2)
      pbc2.id$band <- grade(pbc2.id)
      quick(
        lme(log(serBilir) ~ bs(year, 4) + sex * band, pbc2, ~ 1 | id),
        cox(~ band + poly(age, 2), pbc2.id),
        "year",
        scaleWB = 1,
        interFact = list(value = ~1, data = pbc2.id)
      )
    },
    jm_needs_data = quick(line(), cox(~ ns(age, 2) + sex), "year"),
    jm_days = {
      pbc2$day <- round(pbc2$year * 365.25)
      pbc2$serBilir[seq(3, 1900, 50)[duplicated(pbc2$id)[seq(3, 1900, 50)]]] <- NA
      quick(
        lme(log(serBilir) ~ ns(day, 2) + I((age / 50)^2), pbc2, ~ 1 | id, na.action = na.omit),
        coxph(Surv(years * 365.25 + 1, status2) ~ sex, pbc2.id, x = TRUE),
        "day",
        method = "piecewise-PH-aGH"
      )
    },
    jm_no_covariates = quick(line(), cox(~1), "year", method = "spline-PH-aGH", lng.in.kn = 1),
    jm_wrong_derivative = second(
      line(),
      list(
        fixed = ~1,
        indFixed = 3,
        random = ~1,
        indRandom = 2
      )
    ),
    jm_aft = quick(line(~ 1 | id), cox(), "year", method = "weibull-AFT-aGH")
  )
}

jmbayes2_fits <- function() {
  quick <- function(event, markers, ..., time = "year") {
    jm(event, markers, time, ..., n_chains = 1L, n_iter = 350L, n_burnin = 100L, cores = 1L)
  }
  cox <- function(right = ~ drug + age, data = pbc2.id) {
    do.call(coxph, list(update(Surv(years, status2) ~ 1, right), data))
  }
  line <- function() lme(log(serBilir) ~ year * sex, pbc2, ~ year | id)
  curve <- function() lme(log(serBilir) ~ ns(year, 2), pbc2, ~ ns(year, 2) | id)
  aids_fit <- function(right = ~drug, ...) {
    event <- do.call(coxph, list(update(Surv(Time, death) ~ 1, right), aids.id))
    quick(event, lme(sqrt(CD4) ~ obstime * drug, aids, ~ obstime | patient), time = "obstime", ...)
  }
  full <- function(markers, ...) {
    jm(
      pbc_cox(),
      markers,
      "time",
      ...,
      data_Surv = pbc[!duplicated(pbc$id), ],
      n_chains = 2L,
      n_iter = 1500L,
      n_burnin = 500L,
      cores = 1L
    )
  }
  forms <- function(form, marker = line()) quick(cox(), marker, functional_forms = form)
  alist(
    pbc_jmbayes2_area = full(pbc_line(), functional_forms = ~ area(log_bili)),
    pbc_jmbayes2_two_markers = full(list(pbc_line(), lme(albumin ~ time, pbc, ~ time | id))),
    pbc_jmbayes2_spline = full(
      lme(
        log_bili ~ ns(time, 3) * sex,
        pbc,
        ~ ns(time, 3) | id,
        control = lmeControl(opt = "optim")
      ),
      functional_forms = ~ value(log_bili) + slope(log_bili)
    ),
    pbc_jmbayes2_fixed_spline = full(lme(log_bili ~ ns(time, 3), pbc, ~ time | id)),
    jmbayes2_quadratic = quick(
      cox(),
      lme(log(serBilir) ~ year * sex + I(year^2) + age, pbc2, ~ year | id)
    ),
    jmbayes2_three_families = {
      pbc2$count <- round(pbc2$platelets / 60)
      quick(
        cox(),
        list(
          lme(log(serBilir) ~ year * sex, pbc2, ~ year | id),
          mixed_model(
            hepatomegaly ~ sex + age + year,
            data = pbc2,
            random = ~ 1 | id,
            family = binomial()
          ),
          mixed_model(count ~ year, data = pbc2, random = ~ 1 | id, family = poisson())
        ),
        functional_forms = ~ value(log(serBilir)) + slope(log(serBilir)) + area(hepatomegaly)
      )
    },
    jmbayes2_competing = {
      long <- crisk_setup(pbc2.id, "status", "alive", nameStrata = "CR")
      quick(
        cox(~ (age + drug):strata(CR), long),
        lme(log(serBilir) ~ poly(year, 2) * drug, pbc2, ~ year | id),
        functional_forms = ~ value(log(serBilir)):CR,
        base_hazard = c("weibull", NA)
      )
    },
    jmbayes2_log_ns = aids_fit(base_hazard = "log time, ns"),
    jmbayes2_ns = aids_fit(base_hazard = "ns", base_hazard_segments = 3L),
    jmbayes2_steps = aids_fit(base_hazard = "piecewise constant", base_hazard_segments = 5L),
    jmbayes2_log_linear = aids_fit(
      base_hazard = "piecewise linear, log time",
      base_hazard_segments = 3L
    ),
    jmbayes2_weibull = aids_fit(~1, base_hazard = "weibull"),
    jmbayes2_strata = aids_fit(~ drug + strata(gender), base_hazard = c("weibull", "log time, ns")),
    jmbayes2_window = forms(
      ~ area(log(serBilir), time_window = 2) + slope(log(serBilir)) * sex,
      curve()
    ),
    jmbayes2_delta = forms(
      ~ value(log(serBilir)) + Delta(log(serBilir), time_window = 1, standardise = FALSE),
      curve()
    ),
    jmbayes2_delta_rate = forms(~ Delta(log(serBilir)):drug, curve()),
    jmbayes2_backward = forms(~ slope(log(serBilir), eps = 1, direction = "back"), curve()),
    jmbayes2_backward_line = forms(~ slope(log(serBilir), eps = 1, direction = "back")),
    jmbayes2_area_centred = forms(
      ~ area(log(serBilir)),
      lme(log(serBilir) ~ year + I(year^2), pbc2, ~ year | id)
    ),
    jmbayes2_changing_covariate = quick(
      cox(),
      lme(log(serBilir) ~ year + prothrombin, pbc2, ~ year | id)
    ),
    jmbayes2_contrasts = {
      before <- options(contrasts = c("contr.sum", "contr.poly"))
      on.exit(options(before))
      quick(
        cox(~ drug * scale(age) + factor(histologic) + ns(albumin, 2) + I(serBilir > 2)),
        lme(log(serBilir) ~ (year + pmax(year - 2, 0)) * sex + I(age - 50), pbc2, ~ year | id),
        functional_forms = ~ slope(log(serBilir)) + value(log(serBilir)) * drug
      )
    },
    jmbayes2_interval = {
      pbc2.id$to <- ifelse(pbc2.id$status2 == 1, pbc2.id$years + 0.5, NA)
      pbc2$id <- paste0("p", pbc2$id)
      pbc2.id$id <- paste0("p", pbc2.id$id)
      quick(
        do.call(survreg, list(Surv(years, to, type = "interval2") ~ drug + albumin, pbc2.id)),
        lme(albumin ~ year, pbc2, ~ year | id)
      )
    },
    jmbayes2_delayed_entry = quick(
      coxph(Surv(years / 10, years, status2) ~ drug, data = pbc2.id),
      line()
    ),
    jmbayes2_log_time = quick(cox(), lme(log(serBilir) ~ log1p(year), pbc2, ~ log1p(year) | id)),
    jmbayes2_backward_short = forms(~ slope(log(serBilir), direction = "back"), curve()),
    jmbayes2_parabola = forms(
      ~ Delta(log(serBilir)) + velocity(log(serBilir)),
      lme(log(serBilir) ~ year + I(year^2), pbc2, ~ year | id)
    ),
    jmbayes2_since_start = forms(~ Delta(log(serBilir), standardise = FALSE)),
    jmbayes2_acceleration = forms(~ acceleration(log(serBilir)), curve()),
    jmbayes2_changing_alpha = forms(~ value(log(serBilir)) * ns(year, knots = 5, B = c(0, 15))),
    jmbayes2_probit = quick(
      cox(),
      list(
        line(),
        mixed_model(
          ascites ~ year,
          data = pbc2,
          random = ~ 1 | id,
          family = binomial("probit")
        )
      )
    ),
    jmbayes2_squared = forms(~ poly2(value(log(serBilir))))
  )
}

rstanarm_fits <- function() {
  quick <- function(markers, ..., event = Surv(futimeYears, death) ~ sex + trt, long = pbcLong) {
    stan_jm(
      markers,
      long,
      event,
      pbcSurv,
      "year",
      ...,
      chains = 1,
      iter = 60,
      seed = 1,
      refresh = 0,
      max_treedepth = 6
    )
  }
  alist(
    pbc_stan_jm = stan_jm(
      log_bili ~ time + (time | id),
      pbc,
      Surv(years, death) ~ age + sex,
      pbc[!duplicated(pbc$id), ],
      "time",
      chains = 1,
      iter = 400,
      seed = 1,
      refresh = 0,
      max_treedepth = 7
    ),
    stan_value = quick(logBili ~ year + (1 | id)),
    stan_weibull_slope = quick(
      logBili ~ year + (year | id),
      assoc = c("etavalue", "etaslope"),
      basehaz = "weibull"
    ),
    stan_lag_interaction = quick(
      logBili ~ sex + year + (1 | id),
      assoc = c("etavalue", "etavalue_data(~ trt)"),
      lag_assoc = 2
    ),
    stan_two_markers = {
      pbcLong$high <- as.integer(pbcLong$albumin > 3.4)
      quick(
        list(logBili ~ ns(year, 2) + (year | id), high ~ sex + year + (1 | id)),
        long = pbcLong,
        family = list(gaussian, binomial),
        assoc = list("etaauc", "etavalue"),
        scale_assoc = c(2, 3)
      )
    },
    stan_untidy = {
      pbcLong$id <- paste("p", pbcLong$id)
      pbcSurv$id <- paste("p", pbcSurv$id)
      pbcLong$logBili[c(4, 30)] <- NA
      pbcSurv$band <- cut(pbcSurv$age, c(0, 45, 55, 99), ordered_result = TRUE)
      stan_jm(
        logBili ~ year + (1 | id),
        pbcLong[sample(nrow(pbcLong)), ],
        Surv(futimeYears, death) ~ band + age,
        pbcSurv[sample(nrow(pbcSurv)), ],
        "year",
        chains = 1,
        iter = 60,
        seed = 1,
        refresh = 0,
        max_treedepth = 6
      )
    },
    stan_piecewise = quick(
      log(albumin) ~ poly(year, 2) + (1 | id),
      basehaz = "piecewise",
      assoc = "muvalue"
    ),
    stan_lagged_area = quick(logBili ~ year + (1 | id), assoc = "etaauc", lag_assoc = 1),
    stan_no_intercept = quick(logBili ~ 0 + sex + year + (1 | id)),
    stan_product = quick(
      logBili ~ year + (1 | id),
      assoc = c("etavalue", "etavalue_etavalue(1)")
    )
  )
}

maker <- switch(arguments[2], JM = jm_fits, JMbayes2 = jmbayes2_fits, rstanarm = rstanarm_fits)
body(maker) <- bquote(list(calls = .(body(maker)), home = environment()))
fits <- maker()
for (name in if (length(arguments) > 2) arguments[-(1:2)] else names(fits$calls)) {
  try(saveRDS(
    suppressWarnings(eval(fits$calls[[name]], new.env(parent = fits$home))),
    file.path(arguments[1], paste0(name, ".rds"))
  ))
}
