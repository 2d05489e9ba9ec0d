# A stan_jm fit's dynamic predictions by plain quadrature, with no code of jointrisk's or of
# rstanarm's predictions. It writes fit.rds, visits.csv and risks.csv, and prints how far the
# formulas below are from the log density of the Stan program that made the fit.
suppressMessages(library(rstanarm))
set.seed(1)

SCALE <- 2
fit <- suppressWarnings(stan_jm(
  logBili ~ sex + year + I(year^2) + (year | id),
  pbcLong,
  survival::Surv(futimeYears, death) ~ sex + age,
  pbcSurv,
  "year",
  assoc = c("etavalue", "etaslope", "etaauc"),
  scale_assoc = SCALE,
  basehaz = "bs",
  chains = 1,
  iter = 150,
  seed = 1,
  refresh = 0,
  max_treedepth = 6
))
spline <- attributes(fit$basehaz$bs_basis)

# The marker's mean or one of its features, for each row of b and each time. `powers` are 1, t and
# t^2, or their derivatives or integrals.
feature <- function(theta, patient, b, powers) {
  beta <- theta[paste0("Long1|", c("(Intercept)", "year", "I(year^2)"))]
  beta[1] <- beta[1] + theta[["Long1|sexf"]] * (patient$sex == "f")
  sweep(cbind(b, 0), 2, beta, "+") %*% powers
}

log_hazard <- function(theta, patient, b, t) {
  term <- function(name, powers) {
    SCALE * theta[[paste0("Assoc|Long1|", name)]] * feature(theta, patient, b, powers)
  }
  basis <- splines::bs(
    t,
    knots = spline$knots,
    Boundary.knots = spline$Boundary.knots,
    intercept = TRUE
  )
  baseline <- c(basis %*% theta[grep("b-splines-coef", names(theta))])
  theta[["Event|(Intercept)"]] +
    theta[["Event|sexf"]] * (patient$sex == "f") +
    theta[["Event|age"]] * patient$age +
    rep(baseline, each = nrow(b)) +
    term("etavalue", rbind(1, t, t^2)) +
    term("etaslope", rbind(0, 1, 2 * t)) +
    term("etaauc", rbind(t, t^2 / 2, t^3 / 3))
}

# `rule` has points and weights on [-1, 1].
cumulative_hazard <- function(theta, patient, b, from, to, rule) {
  t <- from + (to - from) * (rule$points + 1) / 2
  c(exp(log_hazard(theta, patient, b, t)) %*% rule$weights) * (to - from) / 2
}

# Of b, the visits and survival to `end`, up to terms without b.
log_density <- function(theta, patient, b, end, rule) {
  visits <- pbcLong[pbcLong$id == patient$id & pbcLong$year <= end, ]
  means <- feature(theta, patient, b, rbind(1, visits$year, visits$year^2))
  D <- matrix(theta[grep("^Sigma", names(theta))][c(1, 2, 2, 3)], 2)
  -rowSums(sweep(means, 2, visits$logBili)^2) /
    (2 * theta[["Long1|sigma"]]^2) -
    rowSums(b %*% solve(D) * b) / 2 -
    cumulative_hazard(theta, patient, b, 0, end, rule)
}

# Simpson's rule in time, and an even grid for b that reaches 9 standard deviations from the mode.
risks <- function(theta, patient, landmark, horizons) {
  simpson <- list(
    points = seq(-1, 1, length.out = 801),
    weights = c(1, rep_len(c(4, 2), 799), 1) / 1200
  )
  posterior <- function(b) log_density(theta, patient, b, landmark, simpson)
  mode <- optim(c(0, 0), function(b) -posterior(rbind(b)), hessian = TRUE)
  steps <- seq(-9, 9, by = 0.25)
  b <- sweep(as.matrix(expand.grid(steps, steps)) %*% chol(solve(mode$hessian)), 2, mode$par, "+")
  weights <- exp(posterior(b) + mode$value)
  vapply(horizons, FUN.VALUE = 0, function(horizon) {
    hazard <- cumulative_hazard(theta, patient, b, landmark, landmark + horizon, simpson)
    weighted.mean(-expm1(-hazard), weights)
  })
}

# Stan's log density and ours, with every patient's b moved at random. Stan has centred columns and
# a shifted baseline, so this also tests the intercepts that the fit reports.
both_densities <- function(start) {
  stan <- fit$stanfit
  # Stan has one more b, for a new patient.
  patients <- seq_len(nrow(pbcSurv))
  start$z_bMat1[, patients] <- start$z_bMat1[, patients] + rnorm(2 * length(patients), sd = 0.1)
  free <- rstan::unconstrain_pars(stan, start)
  values <- rstan::constrain_pars(stan, free)
  theta <- setNames(
    unlist(values[setdiff(stan@sim$pars_oi, "lp__")]),
    setdiff(names(stan), "log-posterior")
  )
  ours <- vapply(patients, FUN.VALUE = 0, function(k) {
    patient <- pbcSurv[k, ]
    b <- values$bMat1[k, , drop = FALSE]
    end <- patient$futimeYears
    log_density(theta, patient, b, end, rstanarm:::get_quadpoints(fit$qnodes)) +
      patient$death * log_hazard(theta, patient, b, end)
  })
  c(rstan::log_prob(stan, free), sum(ours))
}

# The sampler's own start, with each alpha at its estimate.
estimate <- colMeans(as.matrix(fit$stanfit))
start <- rstan::get_inits(fit$stanfit)[[1]]
start$a_z_beta <- start$a_z_beta * estimate[grep("^Assoc", names(estimate))] / start$a_beta
densities <- replicate(5, both_densities(start))
cat("\n", diff(range(densities[1, ])), diff(range(densities[1, ] - densities[2, ])), "\n")

asked <- expand.grid(id = c(2, 3, 4, 7, 11, 14), landmark = c(0.5, 2.5))
horizons <- c(1, 3, 8)
found <- Map(
  function(id, landmark) {
    risk <- risks(estimate, pbcSurv[pbcSurv$id == id, ], landmark, horizons)
    data.frame(id, landmark, horizon = horizons, risk)
  },
  asked$id,
  asked$landmark
)
write.csv(do.call(rbind, found), "risks.csv", row.names = FALSE)
visits <- pbcLong[pbcLong$id %in% asked$id, c("id", "year", "logBili", "sex", "age")]
write.csv(visits, "visits.csv", row.names = FALSE)
saveRDS(fit, "fit.rds")
