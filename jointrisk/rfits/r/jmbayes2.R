# Fits of JMbayes2::jm.

read_jmbayes2 <- function(fit, ...) {
  info <- fit$model_info
  stored <- fit$model_data
  if (info$recurrent) {
    refuse("has recurrent events, which a model file cannot express")
  }
  if (info$type_censoring == "counting") {
    refuse_start_stop()
  }
  blocks <- c(
    grep("^betas", names(fit$mcmc), value = TRUE),
    "sigmas",
    "D",
    "gammas",
    "alphas",
    "bs_gammas",
    "W_std_gammas",
    "Wlong_std_alphas"
  )
  chains <- lapply(fit$mcmc[intersect(blocks, names(fit$mcmc))], function(chain) {
    do.call(rbind, chain)
  })
  draws <- unname(do.call(cbind, chains))
  at <- split(seq_len(ncol(draws)), rep(names(chains), vapply(chains, ncol, 0)))
  at$covariance <- symmetric_positions(at[["D"]])
  at$sigma <- replace(rep(NA, length(stored$X)), stored$has_sigmas > 0, at$sigmas)
  at$betas <- unname(at[paste0("betas", seq_along(stored$X))])

  patient <- match(stored$idT, unique(stored$idT))
  first_nodes <- seq(1, by = fit$control$GK_k, length.out = length(patient))
  event_design <- function(terms, matrix, ...) {
    for (variable in variables_of(terms)) {
      if (info$var_names$time_var %in% all.vars(variable$call)) {
        refuse(
          "has ",
          quoted(variable$label),
          " in the hazard, an effect that changes with time; ",
          "a model file cannot express that"
        )
      }
    }
    list(
      terms = terms,
      data = stored$dataS,
      patient = patient,
      matrix = matrix[first_nodes, , drop = FALSE],
      ...
    )
  }
  associations <- jmbayes2_associations(fit, at, event_design)
  event_terms <- terms_of(info$terms$terms_Surv_noResp)
  by <- strata_of(event_terms)
  strata <- event_design(
    list(by),
    NULL,
    by = by,
    index = as.integer(stored$strata),
    labels = attr(stored$strata, "levels") %||% "all"
  )
  covariates <- event_design(
    without_strata(event_terms),
    if (stored$any_gammas) stored$W_H,
    formula = info$terms$terms_Surv_noResp,
    coefficients = function(thetas) thetas[, at[["gammas"]], drop = FALSE]
  )
  in_hazard <- variables_of(c(
    event_terms,
    unlist(lapply(associations, `[[`, "terms"), recursive = FALSE)
  ))
  causes <- competing_causes(strata, unlist(lapply(in_hazard, inputs_of, stored$dataS)))
  likelihood <- NULL
  log_likelihood <- function(...) (likelihood <<- likelihood %||% jmbayes2_likelihood(fit, at))(...)
  list(
    package = "JMbayes2",
    time = info$var_names$time_var,
    id = info$var_names$idVar,
    ids = unique(stored$idT),
    follow_up = pmax(stored$Time_right, stored$Time_left)[!duplicated(patient)],
    estimate = colMeans(draws),
    draws = function(count) draws[spread(nrow(draws), count), , drop = FALSE],
    default_draws = function() head(draws, DEFAULT_DRAWS),
    default_draws_are_fixed = TRUE,
    markers = lapply(seq_along(stored$X), jmbayes2_marker, fit, at),
    covariance = at$covariance,
    linear = c(list(covariates), jmbayes2_area_offsets(fit, at, associations)),
    associations = associations,
    strata = strata,
    causes = causes,
    baselines = function(thetas) jmbayes2_baselines(fit, at, thetas),
    log_hazards = function(theta, patients, b) {
      jmbayes2_log_hazards(fit, patient, patients, function(weights) {
        log_likelihood(theta, patients, b, weights)
      })
    },
    log_density = function(theta, patients, b) log_likelihood(theta, patients, b, -Inf),
    predictor = function(...) jmbayes2_predictor(fit, at, causes, ...)
  )
}

jmbayes2_marker <- function(m, fit, at) {
  terms <- fit$model_info$terms
  stored <- fit$model_data
  design <- function(terms, matrix) {
    list(
      terms = terms_of(terms),
      formula = delete.response(terms),
      matrix = matrix,
      data = stored$dataL[rownames(stored$X[[m]]), ],
      patient = stored$idL[[m]]
    )
  }
  response <- response_of(terms$terms_FE[[m]])
  list(
    response = response,
    family = family_name(fit$model_info$families[[m]], response, stored$y[[m]]),
    fixed = design(terms$terms_FE[[m]], stored$X[[m]]),
    random = design(terms$terms_RE[[m]], stored$Z[[m]]),
    beta = at$betas[[m]],
    sigma = na.omit(at$sigma[m])
  )
}

jmbayes2_associations <- function(fit, at, event_design) {
  info <- fit$model_info
  U <- fit$model_data$U_H
  alphas <- split(at$alphas, rep(seq_along(U), vapply(U, ncol, 0)))
  is_feature <- function(variable) {
    any(
      c("value", "slope", "area", "velocity", "acceleration", "coefs", "Delta") %in%
        all.names(variable$call)
    )
  }
  unlist(
    recursive = FALSE,
    lapply(seq_along(U), function(m) {
      owned <- info$FunForms_per_outcome[[m]]
      names <- colnames(U[[m]])[unlist(owned)]
      transformed <- unlist(info$Funs_FunForms[[m]]) != "identity" | duplicated(names)
      if (any(transformed)) {
        refuse(
          "has the association ",
          quoted(names[transformed][1]),
          ", which is not linear in the ",
          "marker; a model file cannot express it"
        )
      }
      if (length(info$IE_time[[m]])) {
        refuse("has an intermediate event (IE_time), which a model file cannot express")
      }
      terms <- lapply(terms_of(terms(info$functional_forms[[m]])), Filter, f = Negate(is_feature))
      # One setting serves all the forms of a marker, as it does in the fit.
      setting <- function(name) if (length(info[[name]][[m]])) info[[name]][[m]][[1]]
      Map(
        function(columns, form) {
          label <- colnames(U[[m]])[columns[1]]
          feature <- switch(
            form,
            value = list(form = "value"),
            slope = ,
            velocity = list(
              form = if (setting("direction") == "both") "slope" else "backward_slope",
              rule = "quotient",
              step = setting("eps")
            ),
            area = list(form = "average", rule = "quadrature", window = setting("time_window")),
            Delta = list(
              form = if (setting("standardise")) "mean_slope" else "change",
              window = setting("time_window")
            ),
            refuse("has the association ", quoted(label), ", which a model file cannot express")
          )
          event_design(
            terms,
            U[[m]][, columns, drop = FALSE],
            marker = m,
            alpha = alphas[[m]][columns],
            feature = c(label = label, feature)
          )
        },
        unname(owned),
        info$collapsed_functional_forms[[m]]
      )
    })
  )
}

# The fit centres some fixed columns, and shifts the intercept to match. In area() it takes the
# shifted intercept with uncentred columns, so the fitted hazard has this constant more.
jmbayes2_area_offsets <- function(fit, at, associations) {
  areas <- Filter(
    function(each) {
      each$feature$form == "average" && any(fit$model_data$Xbar[[each$marker]] != 0)
    },
    associations
  )
  lapply(areas, function(area) {
    area$coefficients <- function(thetas) {
      shift <- thetas[, at$betas[[area$marker]], drop = FALSE] %*%
        fit$model_data$Xbar[[area$marker]]
      thetas[, area$alpha, drop = FALSE] * c(shift)
    }
    area
  })
}

jmbayes2_baselines <- function(fit, at, thetas) {
  control <- fit$control
  # The stored baseline belongs to centred covariates and centred marker terms.
  centring <- thetas[, at$alphas, drop = FALSE] %*% unlist(fit$Wlong_bar)
  if (fit$model_data$any_gammas) {
    centring <- centring + thetas[, at[["gammas"]], drop = FALSE] %*% c(fit$W_bar)
  }
  widths <- attr(fit$model_data$W0_H, "ncW0")
  lapply(seq_along(widths), function(k) {
    logs <- thetas[, at$bs_gammas[rep(seq_along(widths), widths) == k], drop = FALSE]
    knots <- control$knots[[k]]
    baseline <- list(
      type = "log_bspline",
      degree = control$Bsplines_degree[k],
      drop_before = abs(logs[1, 1])
    )
    if (control$basis[k] != "bs") {
      natural <- natural_as_bspline(knots)
      knots <- natural$knots
      logs <- logs %*% t(natural$map)
      baseline <- list(type = "log_bspline", degree = 3, is_natural = TRUE)
    }
    in_log_time <- control$timescale_base_hazard[k] != "identity"
    c(
      baseline,
      list(
        knots = if (in_log_time) exp(knots) else knots,
        in_log_time = in_log_time,
        logs = logs - c(centring)
      )
    )
  })
}

# The fit's own log likelihood of each patient, without events and with these log weights for the
# nodes of the time integral. The centred data come from starting the fit again.
jmbayes2_likelihood <- function(fit, at) {
  control <- modifyList(fit$control, list(cores = 1L))
  seen <- callCC(function(leave) {
    start <- with_replaced(JMbayes2:::jm_fit, mcmc_cpp = function(data, info, ...) {
      leave(list(data, info))
    })
    start(fit$model_data, fit$model_info, fit$initial_values, fit$priors, control)
  })
  data <- seen[[1]]
  data$which_right <- seq_along(data$idT)
  data$which_event <- data$which_left <- data$which_interval <- integer()
  data$weights[] <- 1
  function(theta, patients, b, log_weights) {
    data$log_Pwk[] <- log_weights
    effects <- matrix(0, data$n, ncol(b))
    effects[patients, ] <- b
    values <- list(
      betas = lapply(at$betas, function(positions) theta[positions]),
      b = effects,
      sigmas = ifelse(is.na(at$sigma), 1, theta[at$sigma]),
      D = matrix(theta[c(at$covariance)], ncol(b)),
      bs_gammas = theta[at$bs_gammas],
      gammas = if (data$any_gammas) theta[at[["gammas"]]] else 0,
      alphas = theta[at$alphas]
    )
    unused <- fit$statistics$Mean[c("tau_bs_gammas", "alphaF", "frailty", "sigmaF")]
    c(JMbayes2:::logLik_jm(c(values, unused), data, seen[[2]], control))[patients]
  }
}

jmbayes2_log_hazards <- function(fit, patient, patients, log_likelihood) {
  stored <- fit$model_data
  nodes <- JMbayes2:::gaussKronrod(fit$control$GK_k)$sk
  end <- ifelse(stored$delta > 1, stored$Time_left, stored$Time_right)
  turn <- ave(patient, patient, FUN = seq_along)
  do.call(
    rbind,
    lapply(seq_len(max(turn) * length(nodes)) - 1, function(k) {
      rows <- which(turn == k %/% length(nodes) + 1)[patients]
      node <- k %% length(nodes) + 1
      weights <- replace(
        rep(-Inf, length(stored$log_Pwk)),
        (rows - 1) * length(nodes) + node,
        HEAVY
      )
      data.frame(
        patient = patients,
        stratum = as.integer(stored$strata[rows]),
        time = unname(end[rows]) / 2 * (1 + nodes[node]),
        value = log(-log_likelihood(weights)) - HEAVY
      )
    })
  )
}

jmbayes2_predictor <- function(fit, at, causes, cohort, landmark, times) {
  names <- fit$model_info$var_names
  count <- nrow(cohort$subjects)
  # The responses are given ready-made, so that any expression may stand on the left of a formula.
  markers <- paste0(".marker", seq_along(cohort$visits))
  responses <- unlist(names$respVars)
  long <- do.call(
    rbind,
    lapply(seq_along(markers), function(m) {
      data <- long_data(cohort, m, names$idVar)
      value <- measurements_of(jmbayes2_marker(m, fit, at), data)
      data[setdiff(responses, names(cohort$subjects))] <- 1
      data[markers] <- NA_real_
      replace(data, markers[m], value)
    })
  )
  long <- long[order(long$.patient, long[[names$time_var]]), ]
  for (m in seq_along(markers)) {
    attr(fit$model_info$terms$terms_FE[[m]], "predvars")[[2]] <- as.name(markers[m])
  }
  event <- long[rep(match(seq_len(count), long$.patient), each = max(NROW(causes), 1)), ]
  event[names(cohort$subjects)] <- cohort$subjects[event$.patient, , drop = FALSE]
  event[setdiff(c(names$Time_var, names$event_var), names(event))] <- 0
  event[names(causes)] <- causes[rep(seq_len(NROW(causes)), count), , drop = FALSE]
  event[c(".end", ".status")] <- list(landmark, 0)
  attr(fit$model_info$terms$terms_Surv, "predvars")[[2]] <- quote(survival::Surv(.end, .status))
  fit$model_info$var_names[c("Time_var", "event_var")] <- list(".end", ".status")
  fit$model_info$type_censoring <- "right"
  function(thetas) {
    for (block in intersect(names(at), names(fit$mcmc))) {
      fit$mcmc[[block]] <- list(thetas[, at[[block]], drop = FALSE])
    }
    found <- predict(
      fit,
      list(newdataL = long, newdataE = event),
      process = "event",
      times = times,
      return_mcmc = TRUE,
      n_samples = nrow(thetas),
      cores = 1L,
      seed = sample.int(.Machine$integer.max, 1)
    )
    cause <- match(sub("^[^=]*=", "", found[["_strata"]]), row.names(causes))
    rows <- order(
      as.integer(as.character(found$id)),
      if (length(cause)) cause else found$times,
      found$times
    )
    t(found$mcmc[rows[found$times[rows] > landmark], , drop = FALSE])
  }
}
