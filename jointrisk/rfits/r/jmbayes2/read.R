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
  ids <- jmbayes2_ids(fit)
  posterior <- jmbayes2_posterior(fit)
  draws <- posterior$draws
  at <- posterior$at
  patient <- match(stored$idT, unique(stored$idT))
  associations <- jmbayes2_associations(fit, at, patient)
  event_terms <- terms_of(info$terms$terms_Surv_noResp)
  in_hazard <- variables_of(c(
    unlist(lapply(associations, `[[`, "terms"), recursive = FALSE),
    event_terms
  ))
  changing <- Find(function(each) info$var_names$time_var %in% all.vars(each$call), in_hazard)
  if (!is.null(changing)) {
    refuse(
      "has ",
      quoted(changing$label),
      " in the hazard, an effect that changes with time; a model file cannot express that"
    )
  }
  strata <- strata_design(
    strata_of(event_terms),
    as.integer(stored$strata),
    attr(stored$strata, "levels") %||% "all",
    stored$dataS,
    patient
  )
  covariates <- covariate_design(
    info$terms$terms_Surv_noResp,
    if (stored$any_gammas) jmbayes2_first_nodes(fit, stored$W_H),
    stored$dataS,
    patient,
    at[["gammas"]]
  )
  causes <- competing_causes(strata, unlist(lapply(in_hazard, inputs_of, stored$dataS)))
  likelihood <- NULL
  log_likelihood <- function(...) (likelihood <<- likelihood %||% jmbayes2_likelihood(fit, at))(...)
  list(
    package = "JMbayes2",
    time = info$var_names$time_var,
    id = info$var_names$idVar,
    ids = function(...) ids,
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

# JMbayes2 gives the n-th patient of the visits and the n-th of the survival data the same random
# effects, whatever their ids, and does not notice if these differ.
jmbayes2_ids <- function(fit) {
  ids <- unique(fit$model_data$dataL[[fit$model_info$var_names$idVar]])
  paired <- as.character(unique(fit$model_data$idT))
  # The session's options decided whether 100000 was stored as 1e+05.
  spelt <- function(each) as.character(if (is.numeric(ids)) as.double(each) else each)
  if (length(at <- which(spelt(ids) != spelt(paired)))) {
    refuse(
      "joins the visits of patient ",
      quoted(ids[at[1]]),
      " to the outcome of patient ",
      quoted(paired[at[1]]),
      ", as JMbayes2 pairs them by position; sort both data frames by id and fit again"
    )
  }
  ids
}

# The draws of all chains, and where each block of parameters is in a draw.
jmbayes2_posterior <- function(fit) {
  stored <- fit$model_data
  blocks <- c(
    grep("^betas", names(fit$mcmc), value = TRUE),
    c("sigmas", "D", "gammas", "alphas", "bs_gammas", "W_std_gammas", "Wlong_std_alphas")
  )
  chains <- lapply(fit$mcmc[intersect(blocks, names(fit$mcmc))], do.call, what = rbind)
  at <- block_positions(vapply(chains, ncol, 0))
  at$covariance <- symmetric_positions(at[["D"]])
  at$sigma <- replace(rep(NA, length(stored$X)), stored$has_sigmas > 0, at$sigmas)
  at$betas <- unname(at[paste0("betas", seq_along(stored$X))])
  list(draws = unname(do.call(cbind, chains)), at = at)
}

# A stored design of the hazard repeats each row of the survival data for the nodes of its integral.
jmbayes2_first_nodes <- function(fit, matrix) {
  matrix[seq(1, nrow(matrix), by = fit$control$GK_k), , drop = FALSE]
}

jmbayes2_marker <- function(m, fit, at) {
  terms <- fit$model_info$terms
  stored <- fit$model_data
  data <- stored$dataL[rownames(stored$X[[m]]), ]
  response <- response_of(terms$terms_FE[[m]])
  list(
    response = response,
    family = family_name(fit$model_info$families[[m]], response, stored$y[[m]]),
    fixed = marker_design(terms$terms_FE[[m]], stored$X[[m]], data, stored$idL[[m]]),
    random = marker_design(terms$terms_RE[[m]], stored$Z[[m]], data, stored$idL[[m]]),
    beta = at$betas[[m]],
    sigma = na.omit(at$sigma[m])
  )
}
