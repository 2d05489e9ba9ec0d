# Fits of JM::jointModel.

read_jm <- function(fit, survival_data) {
  jm_require_expressible(fit)
  layout <- jm_layout(fit)
  recovered <- jm_survival_data(fit, survival_data)
  fit$termsT <- recovered$terms
  patient <- fit$x$idT
  stratum <- jm_stratum(fit)
  by <- if (nlevels(stratum) > 1) strata_of(terms_of(fit$termsT))
  strata <- strata_design(by, as.integer(stratum), levels(stratum), recovered$data, patient)
  gamma <- if (fit$method == "weibull-PH-GH") layout$at$gammas[-1] else layout$at$gammas
  list(
    package = "JM",
    time = fit$timeVar,
    id = "id",
    notes = c(
      recovered$notes,
      jm_doubt_about_order(fit),
      if (isTRUE(fit$convergence != 0)) "JM reports that the fit did not converge",
      layout$notes
    ),
    ids = function(column) jm_ids(fit, survival_data, column),
    follow_up = jm_follow_up(fit),
    estimate = layout$estimate,
    draws = layout$draws,
    default_draws = function() layout$draws(DEFAULT_DRAWS),
    markers = list(list(
      response = response_of(fit$termsYx),
      family = "gaussian",
      fixed = marker_design(fit$termsYx, fit$x$X, fit$data, fit$id),
      random = marker_design(fit$termsYz, fit$x$Z, fit$data, fit$id),
      beta = layout$at$betas,
      sigma = layout$at$sigma
    )),
    covariance = matrix(layout$at$D, ncol(fit$x$Z)),
    linear = list(covariate_design(fit$termsT, fit$x[["W"]], recovered$data, patient, gamma)),
    associations = jm_associations(fit, layout$at, recovered$data),
    strata = strata,
    causes = competing_causes(
      strata,
      c(all.vars(delete.response(fit$termsT)), jm_interacting(fit))
    ),
    baselines = function(thetas) jm_baselines(fit, layout$at, thetas),
    log_hazards = function(theta, patients, b) jm_log_hazards(fit, layout$at, theta, patients, b),
    log_density = function(theta, patients, b) jm_log_density(fit, layout$at, theta, patients, b),
    cannot_predict = if (fit$CompRisk) "has competing risks, for which JM makes no predictions",
    predictor = function(cohort, landmark, times) jm_predictor(fit, layout, cohort, landmark, times)
  )
}

jm_require_expressible <- function(fit) {
  if (!fit$method %in% c("weibull-PH-GH", "piecewise-PH-GH", "spline-PH-GH")) {
    refuse(
      "has the method ",
      quoted(sub("-GH", "", fit$method)),
      "; a model file expresses weibull-PH, piecewise-PH and spline-PH"
    )
  }
  if (fit$LongFormat) {
    refuse_start_stop()
  }
  is_survreg <- !"tt" %in% names(attr(fit$termsT, "specials"))
  if (is_survreg && all(fit$y$logT[fit$id] >= fit$times)) {
    refuse(
      "was fitted to exp() of the event times: JM expects survreg() to store their logs, which ",
      "it no longer does; fit again with coxph(x = TRUE), which gives JM the same model"
    )
  }
}

jm_follow_up <- function(fit) exp(fit$y$logT)[!duplicated(fit$x$idT)]

jm_stratum <- function(fit) fit$y$strata %||% factor(0 * fit$x$idT)

jm_associations <- function(fit, at, data) {
  association <- function(alpha, by, matrix, feature) {
    list(
      terms = if (!is.null(by)) terms_of(terms(model.frame(by, data))),
      matrix = matrix,
      data = data,
      patient = fit$x$idT,
      marker = 1,
      alpha = alpha,
      feature = feature
    )
  }
  value <- list(label = "the value", form = "value", lag = fit$y$lag)
  both <- list(
    association(at$alpha, fit$interFact$value, fit$x$WintF.vl, value),
    association(at$Dalpha, fit$interFact$slope, fit$x$WintF.sl, jm_second_feature(fit))
  )
  Filter(function(each) length(each$alpha), both)
}

jm_interacting <- function(fit) c(all.vars(fit$interFact$value), all.vars(fit$interFact$slope))

# derivForm is whatever the user wrote. The check finds out which feature it is.
jm_second_feature <- function(fit) {
  called <- c(all.names(fit$derivForm$fixed), all.names(fit$derivForm$random))
  rule <- if (any(c("ins", "ibs") %in% called)) {
    "quadrature"
  } else if (any(c("dns", "dbs") %in% called)) {
    "quotient"
  }
  list(
    label = paste("derivForm", as_text(fit$derivForm$fixed)),
    form = "unknown",
    lag = fit$y$lag,
    rule = rule
  )
}
