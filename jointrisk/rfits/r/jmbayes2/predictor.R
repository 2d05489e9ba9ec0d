# JMbayes2's predict, with our draws of the parameters in place of the fit's first ones.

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
  event <- with_placeholders(event, c(names$Time_var, names$event_var), 0)
  event[names(causes)] <- causes[rep(seq_len(NROW(causes)), count), , drop = FALSE]
  event[c(".end", ".status")] <- list(landmark, 0)
  attr(fit$model_info$terms$terms_Surv, "predvars")[[2]] <- quote(survival::Surv(.end, .status))
  fit$model_info$var_names[c("Time_var", "event_var")] <- list(".end", ".status")
  fit$model_info$type_censoring <- "right"
  function(thetas) {
    for (block in intersect(names(at), names(fit$mcmc))) {
      fit$mcmc[[block]] <- list(columns_at(thetas, at[[block]]))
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
    cause <- match(stratum_level(found[["_strata"]]), row.names(causes))
    rows <- order(
      as.integer(as.character(found$id)),
      if (length(cause)) cause else found$times,
      found$times
    )
    t(found$mcmc[rows[found$times[rows] > landmark], , drop = FALSE])
  }
}
