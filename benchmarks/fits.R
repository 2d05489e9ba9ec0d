# Rscript fits.R NAME FILE: fits a model of the same form as tests/cases/pbc/NAME, and saves it.
# The chains are short: a prediction's time does not depend on the estimates.
# The data are from the Mayo Clinic trial in primary biliary cholangitis (Murtaugh and others, 1994).

name <- commandArgs(TRUE)[1]
suppressMessages({
  library(survival)
  library(nlme)
  library(splines)
  library(if (startsWith(name, "jmbayes2")) "JMbayes2" else "JM", character.only = TRUE)
})
set.seed(1)

visits <- with(survival::pbcseq, data.frame(
  id, age, albumin, sex = factor(sex, c("m", "f")), log_bili = log(bili),
  time = day / 365.25, futime = futime / 365.25, death = as.integer(status == 2)
))
patients <- visits[!duplicated(visits$id), ]
cox <- coxph(Surv(futime, death) ~ age + sex, patients, x = TRUE)
line <- lme(log_bili ~ time, visits, ~ time | id)
its_slope <- list(fixed = ~1, indFixed = 2, random = ~1, indRandom = 2)

sampled <- function(markers, ...) {
  jm(cox, markers, "time", n_chains = 1L, n_iter = 1000L, n_burnin = 500L, cores = 1L, ...)
}

fit <- switch(name,
  # JM does not keep it, and without it the first level of sex has no name.
  jm_survival_data = patients,
  jm_weibull_value_slope =
    jointModel(line, cox, "time", parameterization = "both", derivForm = its_slope),
  jm_piecewise_slope =
    jointModel(line, cox, "time", parameterization = "slope", derivForm = its_slope,
               method = "piecewise-PH-aGH"),
  jm_spline_ns_value =
    jointModel(lme(log_bili ~ ns(time, 2), visits, ~ ns(time, 2) | id), cox, "time",
               method = "spline-PH-aGH"),
  jmbayes2_linear_area = sampled(line, functional_forms = ~ area(log_bili)),
  jmbayes2_two_markers = sampled(list(line, lme(albumin ~ time, visits, ~ time | id))),
  jmbayes2_ns_value_slope = sampled(
    lme(log_bili ~ ns(time, 3) * sex, visits, ~ ns(time, 3) | id, control = lmeControl(opt = "optim")),
    functional_forms = ~ value(log_bili) + slope(log_bili)
  )
)
saveRDS(fit, commandArgs(TRUE)[2])
