# rstanarm's posterior_survfit, with our draws of the parameters and at our times.

stan_jm_predictor <- function(fit, everything, names, cohort, landmark, times) {
  long <- lapply(seq_along(cohort$visits), long_data, cohort = cohort, id = fit$id_var)
  event <- cohort$subjects
  event[[fit$id_var]] <- seq_len(nrow(event))
  event <- with_placeholders(event, all.vars(formula(fit, m = "Event")[[2]]), 0)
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
