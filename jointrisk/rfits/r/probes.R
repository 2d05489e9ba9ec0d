# The package's own hazards and densities, to which Python holds the model file.

PROBED_PATIENTS <- 24

# Some of each level of each category, the shortest and longest follow-up, and others in between.
probed_patients <- function(fitted, columns) {
  usable <- which(has_covariates(columns$subjects))
  usable <- usable[order(fitted$follow_up[usable])]
  levelled <- columns$subjects[
    usable,
    names(columns$subjects) %in% columns$categories,
    drop = FALSE
  ]
  firsts <- lapply(levelled, function(values) which(!duplicated(values)))
  sort(usable[unique(c(spread(length(usable), PROBED_PATIENTS), unlist(firsts)))])
}

# Parameters that each show one thing: the estimate, the estimate without the associations that
# are not plain values, and the same with each of those in turn.
probed_parameters <- function(fitted) {
  others <- Filter(function(each) each$feature$form != "value", fitted$associations)
  plain <- replace(fitted$estimate, unlist(lapply(others, `[[`, "alpha")), 0)
  alone <- lapply(others, function(each) replace(plain, each$alpha, fitted$estimate[each$alpha]))
  do.call(rbind, c(list(fitted$estimate, plain), unname(alone)))
}

probes_of <- function(fitted, translation, thetas, rows) {
  patients <- probed_patients(fitted, translation$columns)
  size <- nrow(fitted$covariance)
  root <- chol(matrix(fitted$estimate[c(fitted$covariance)], size))
  b <- matrix(rnorm(length(patients) * size), ncol = size) %*% root
  cohort <- fitted_cohort(fitted, translation$columns, patients)
  list(
    patients = table_of(fitted, translation$columns, cohort),
    effects = b %*% t(translation$effects),
    answers = lapply(rows, function(row) {
      theta <- thetas[row, ]
      hazards <- fitted$log_hazards(theta, patients, b)
      if (row == 1 && !all(is.finite(hazards$value))) {
        refuse(
          "gives hazards that overflow in ",
          fitted$package,
          " itself; it cannot have converged"
        )
      }
      list(
        row = row - 1,
        patient = match(hazards$patient, patients) - 1,
        time = hazards$time,
        event = if (is.null(fitted$causes)) 0 * hazards$time else hazards$stratum - 1,
        log_hazard = hazards$value,
        log_density_ratio = fitted$log_density(theta, patients, b) -
          fitted$log_density(theta, patients, 0 * b)
      )
    })
  )
}
