# JMbayes2's own hazards and density, on the designs that the fit stored.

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
