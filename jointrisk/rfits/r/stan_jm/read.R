# Fits of rstanarm::stan_jm.

read_stan_jm <- function(fit, ...) {
  stan_jm_require_expressible(fit)
  everything <- as.matrix(fit$stanfit)
  draws <- everything[, !startsWith(colnames(everything), "b["), drop = FALSE]
  names <- colnames(draws)
  at <- rstanarm:::collect_nms(names, fit$n_markers)
  events <- as.data.frame(fit$dataEvent)
  ids <- as.character(events[[fit$id_var]])
  visits <- Map(
    function(data, model) as.data.frame(data)[rownames(model$x$x), ],
    fit$dataLong,
    fit$glmod
  )
  patients_in <- function(data) match(as.character(data[[fit$id_var]]), ids)
  markers <- lapply(seq_len(fit$n_markers), function(m) {
    stan_jm_marker(fit, m, visits[[m]], patients_in(visits[[m]]), at)
  })
  intercept <- match("Event|(Intercept)", names)
  covariates <- covariate_design(
    delete.response(terms(fit, m = "Event")),
    fit$survmod$mod$x,
    events,
    seq_along(ids),
    setdiff(at$e, intercept)
  )
  some_draws <- function(rows) unname(draws[rows, , drop = FALSE])
  for_patients <- stan_jm_for_patients(fit, visits, events, names)
  list(
    package = "rstanarm",
    time = fit$time_var,
    id = fit$id_var,
    ids = function(...) events[[fit$id_var]],
    follow_up = stan_jm_follow_up(fit),
    estimate = unname(colMeans(draws)),
    draws = function(count) some_draws(spread(nrow(draws), count)),
    default_draws = function() some_draws(sample.int(nrow(draws), min(nrow(draws), DEFAULT_DRAWS))),
    default_summary = median,
    markers = markers,
    covariance = symmetric_positions(grep("^Sigma\\[", names)),
    linear = list(covariates),
    associations = stan_jm_associations(fit, markers, names),
    strata = list(index = 1, labels = "all"),
    baselines = function(thetas) {
      list(stan_jm_baseline(
        fit$basehaz,
        columns_at(thetas, at$e_extra),
        if (is.na(intercept)) 0 else thetas[, intercept]
      ))
    },
    log_hazards = function(...) do.call(rbind, for_patients(stan_jm_log_hazards)(...)),
    log_density = function(...) unlist(for_patients(stan_jm_log_density)(...)),
    cannot_predict = if (fit$basehaz$type_name == "piecewise") {
      "has a piecewise baseline, for which rstanarm makes no predictions"
    },
    predictor = function(...) stan_jm_predictor(fit, everything, names, ...)
  )
}

stan_jm_require_expressible <- function(fit) {
  if (length(fit$cnms) > 1) {
    refuse(
      "has the grouping factors ",
      quoted(names(fit$cnms)),
      "; a model file has only the patient"
    )
  }
  if (fit$survmod$tvc || any(fit$survmod$entrytime > 0)) {
    refuse_start_stop()
  }
}

# In the order of the survival data.
stan_jm_follow_up <- function(fit) unname(fit$survmod$model_frame[[1]][, "time"])

stan_jm_marker <- function(fit, m, data, patient, at) {
  model <- fit$glmod[[m]]
  formula <- formula(fit, m = m)
  response <- response_of(formula)
  fixed <- terms(fit, m = m)
  random <- terms(as.formula(call("~", lme4::findbars(formula)[[1]][[2]])))
  if (isTRUE(as.logical(model$has_offset))) {
    refuse("has an offset, which a model file cannot express")
  }
  if (!model$x$has_intercept) {
    refuse_two_models(
      paste("no intercept for", quoted(response$label)),
      "centres its columns in the fit but not in predictions",
      "add the intercept"
    )
  }
  list(
    response = response,
    family = family_name(family(fit, m = m), response, value_of(response, data)),
    fixed = marker_design(fixed, model$x$x, data, patient, model$terms),
    random = marker_design(random, model$z$z[[1]], data, patient, model$terms),
    beta = at$y[[m]],
    sigma = at$y_extra[[m]]
  )
}
