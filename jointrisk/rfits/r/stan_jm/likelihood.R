# rstanarm's own hazards and density.
#
# These come from its R code, as a saved fit cannot run its Stan program. Where the two are known to
# differ, the reader refuses the fit.

refuse_two_models <- function(what, how, remedy) {
  refuse(
    "has ",
    what,
    ", for which rstanarm ",
    how,
    ", so it is not one model; ",
    remedy,
    " and fit again"
  )
}

# Makes `compute` a function of (theta, patients, b). Each patient's designs are built once.
stan_jm_for_patients <- function(fit, visits, events, names) {
  prepared <- vector("list", nrow(events))
  function(compute) {
    function(theta, patients, b) {
      lapply(seq_along(patients), function(k) {
        patient <- patients[k]
        data <- prepared[[patient]] %||% stan_jm_data(fit, visits, events, patient)
        prepared[[patient]] <<- data
        compute(fit, data, stan_jm_parameters(fit, data, setNames(theta, names), b[k, ]), patient)
      })
    }
  }
}

stan_jm_data <- function(fit, visits, events, patient) {
  id <- as.character(events[[fit$id_var]][patient])
  own <- function(data) data[data[[fit$id_var]] == id, ]
  # Left alone, the package would take its default step for a slope, and not the fit's.
  parts <- function(...) rstanarm:::make_assoc_parts(..., epsilon = fit$epsilon)
  prepare <- with_replaced(rstanarm:::.pp_data_jm, make_assoc_parts = parts)
  prepare(fit, unname(lapply(visits, own)), own(events), etimes = stan_jm_follow_up(fit)[patient])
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
