# Fits of rstanarm::stan_jm.

read_stan_jm <- function(fit, ...) {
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
  event_terms <- delete.response(terms(fit, m = "Event"))
  intercept <- match("Event|(Intercept)", names)
  covariates <- list(
    terms = terms_of(event_terms),
    formula = event_terms,
    data = events,
    patient = seq_along(ids),
    matrix = fit$survmod$mod$x,
    coefficients = function(thetas) thetas[, setdiff(at$e, intercept), drop = FALSE]
  )
  some_draws <- function(rows) unname(draws[rows, , drop = FALSE])
  prepared <- list()
  for_patients <- function(compute) {
    function(theta, patients, b) {
      lapply(seq_along(patients), function(k) {
        id <- ids[patients[k]]
        prepared[[id]] <<- prepared[[id]] %||% stan_jm_data(fit, visits, events, id)
        compute(
          fit,
          prepared[[id]],
          stan_jm_parameters(fit, prepared[[id]], setNames(theta, names), b[k, ]),
          patients[k]
        )
      })
    }
  }
  list(
    package = "rstanarm",
    time = fit$time_var,
    id = fit$id_var,
    ids = ids,
    follow_up = unname(fit$eventtime[ids]),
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
        thetas[, at$e_extra, drop = FALSE],
        if (is.na(intercept)) 0 else thetas[, intercept]
      ))
    },
    log_hazards = function(...) do.call(rbind, for_patients(stan_jm_log_hazards)(...)),
    log_density = function(...) unlist(for_patients(stan_jm_log_density)(...)),
    predictor = function(...) stan_jm_predictor(fit, everything, names, ...)
  )
}

stan_jm_marker <- function(fit, m, data, patient, at) {
  model <- fit$glmod[[m]]
  formula <- formula(fit, m = m)
  response <- response_of(formula)
  fixed <- terms(fit, m = m)
  random <- terms(as.formula(call("~", lme4::findbars(formula)[[1]][[2]])))
  design <- function(terms, matrix) {
    list(
      terms = terms_of(terms, model$terms),
      formula = delete.response(terms),
      data = data,
      patient = patient,
      matrix = matrix
    )
  }
  if (isTRUE(as.logical(model$has_offset))) {
    refuse("has an offset, which a model file cannot express")
  }
  list(
    response = response,
    family = family_name(family(fit, m = m), response, value_of(response, data)),
    fixed = design(fixed, model$x$x),
    random = design(random, model$z$z[[1]]),
    beta = at$y[[m]],
    sigma = at$y_extra[[m]]
  )
}

stan_jm_associations <- function(fit, markers, names) {
  unlist(
    recursive = FALSE,
    lapply(seq_along(markers), function(m) {
      settings <- fit$assoc[, m]
      visits <- markers[[m]]$fixed
      used <- setdiff(names(Filter(isTRUE, settings)), "null")
      lapply(used, function(name) {
        kind <- sub("_data$", "", name)
        linear_kind <- if (markers[[m]]$family == "gaussian") sub("^mu", "eta", kind) else kind
        feature <- switch(
          linear_kind,
          etavalue = list(form = "value"),
          etaslope = list(form = "slope", rule = "quotient", step = fit$epsilon),
          etaauc = list(form = "cumulative", rule = "quadrature"),
          refuse(
            "has the association ",
            quoted(name),
            " for ",
            quoted(markers[[m]]$response$label),
            ", which a model file cannot express"
          )
        )
        by <- if (kind == name) ~1 else as.formula(settings$which_formulas[[name]])
        matrix <- model.matrix(by, visits$data)
        label <- paste0("Assoc|Long", m, "|", kind)
        alpha <- which(if (kind == name) names == label else startsWith(names, paste0(label, ":")))
        list(
          terms = terms_of(terms(by)),
          data = visits$data,
          patient = visits$patient,
          marker = m,
          alpha = alpha,
          matrix = matrix[, kind == name | colnames(matrix) != "(Intercept)", drop = FALSE],
          scale = fit$scale_assoc[m],
          feature = c(
            label = paste(name, "of", markers[[m]]$response$label),
            feature,
            lag = settings$which_lag
          )
        )
      })
    })
  )
}

stan_jm_baseline <- function(basehaz, coefficients, intercept) {
  basis <- attributes(basehaz$bs_basis)
  switch(
    basehaz$type_name,
    weibull = list(type = "weibull", logs = cbind(intercept), shape = c(coefficients)),
    piecewise = list(
      type = "piecewise_constant",
      breaks = unname(basehaz$knots[-c(1, length(basehaz$knots))]),
      logs = coefficients + intercept
    ),
    bs = list(
      type = "log_bspline",
      degree = basis$degree,
      logs = coefficients + intercept,
      knots = sort(unname(c(rep(basis$Boundary.knots, basis$degree + 1), basis$knots)))
    )
  )
}

stan_jm_data <- function(fit, visits, events, id) {
  own <- function(data) data[data[[fit$id_var]] == id, ]
  # Left alone, the package would take its default step for a slope, and not the fit's.
  parts <- function(...) rstanarm:::make_assoc_parts(..., epsilon = fit$epsilon)
  prepare <- with_replaced(rstanarm:::.pp_data_jm, make_assoc_parts = parts)
  prepare(fit, unname(lapply(visits, own)), own(events), etimes = unname(fit$eventtime[id]))
}

stan_jm_parameters <- function(fit, data, theta, b) {
  effects <- unlist(lapply(data$assoc_parts, function(part) part$mod_eta$Z_names))
  rstanarm:::extract_pars(fit, rbind(c(theta, setNames(b, paste0("b[", effects, "]")))))
}

stan_jm_log_hazards <- function(fit, data, parameters, patient) {
  # The package predicts nothing with a piecewise baseline, but has its design from the fit.
  baseline <- if (fit$basehaz$type_name != "piecewise") {
    rstanarm:::evaluate_log_basehaz
  } else {
    function(times, basehaz, coefs) coefs %*% t(rstanarm:::make_basehaz_X(times, basehaz))
  }
  value <- callCC(function(leave) {
    with_replaced(
      rstanarm:::.ll_survival,
      evaluate_log_basehaz = baseline,
      evaluate_log_survival = function(log_haz, ...) leave(log_haz)
    )(fit, data, parameters)
  })
  data.frame(patient, stratum = 1, time = attr(data$assoc_parts, "qtimes"), value = c(value))
}

stan_jm_log_density <- function(fit, data, parameters, patient) {
  without_event <- with_replaced(rstanarm:::.ll_jm, .ll_survival = function(...) matrix(0))
  c(without_event(fit, data, parameters, include_b = TRUE))
}

stan_jm_predictor <- function(fit, everything, names, cohort, landmark, times) {
  if (fit$basehaz$type_name == "piecewise") {
    refuse("has a piecewise baseline, for which rstanarm makes no predictions")
  }
  long <- lapply(seq_along(cohort$visits), long_data, cohort = cohort, id = fit$id_var)
  event <- cohort$subjects
  event[[fit$id_var]] <- seq_len(nrow(event))
  event[setdiff(all.vars(formula(fit, m = "Event")[[2]]), names(event))] <- 0
  function(thetas) {
    draws <- everything[rep(1, nrow(thetas)), ]
    draws[, names] <- thetas
    survival <- list()
    # The package offers only evenly spaced times, and only the median.
    survfit <- with_replaced(
      rstanarm::posterior_survfit,
      as.matrix = function(...) draws,
      posterior_sample_size = function(...) nrow(draws),
      get_time_seq = function(...) lapply(times, rep, nrow(event)),
      median_and_bounds = function(x, ...) {
        survival[[length(survival) + 1]] <<- x
        rstanarm:::median_and_bounds(x, ...)
      }
    )
    survfit(fit, long, event, last_time = landmark, draws = nrow(draws))
    by_time <- array(unlist(survival), c(nrow(draws), nrow(event), length(times)))
    1 - matrix(aperm(by_time, c(1, 3, 2)), nrow(draws))
  }
}
