# Patients in the fit's own variables, and the same as a patient table.
#
# A cohort is `subjects`, with a row for each patient, and for each marker its `visits`: the time,
# the variables of the response, and `.patient`, the row in `subjects`. Without `ids`, the patients
# are known by those numbers, which never reach the user.

# For each variable that the user's data must have, its distinct values, or none if it is a number.
input_values <- function(fitted, columns) {
  responses <- lapply(unname(fitted$markers), function(marker) {
    as.list(marker$fixed$data[inputs_of(marker$response, marker$fixed$data)])
  })
  inputs <- c(no_names, as.list(columns$subjects), unlist(responses, recursive = FALSE))
  lapply(inputs[!duplicated(names(inputs))], function(values) {
    if (is.numeric(values)) numeric() else sort(values[!duplicated(values)])
  })
}

visits_of <- function(marker, time, data, patient) {
  visits <- data[unique(c(time, inputs_of(marker$response, marker$fixed$data)))]
  visits$.patient <- patient
  visits <- visits[complete.cases(visits), , drop = FALSE]
  visits[order(visits$.patient, visits[[time]]), , drop = FALSE]
}

fitted_cohort <- function(fitted, columns, patients) {
  visits <- lapply(fitted$markers, function(marker) {
    visits_of(marker, fitted$time, marker$fixed$data, match(marker$fixed$patient, patients))
  })
  list(subjects = columns$subjects[patients, , drop = FALSE], visits = visits)
}

# Ids as the user would type them, where as.character() would make 1e+05 of 100000.
id_labels <- function(ids) {
  labels <- as.character(ids)
  if (is.numeric(ids)) {
    whole <- which(ids == round(ids))
    labels[whole] <- sprintf("%.0f", as.double(ids[whole]))
  }
  # A table's ids are read without their outer spaces.
  seen <- trimws(labels)
  if (length(wrong <- which(is.na(seen) | !nzchar(seen) | duplicated(seen)))) {
    refuse(
      "has the id ",
      quoted(labels[wrong[1]]),
      ", which is missing or is also another patient's; give the patients' visits as --data"
    )
  }
  labels
}

# The patients whom `peer` takes when it is given none, under their own ids.
own_cohort <- function(fitted, columns, request) {
  ids <- id_labels(fitted$ids(request$id_column))
  patients <- patients_at_risk(fitted, columns, request$landmark, request$patients)
  c(fitted_cohort(fitted, columns, patients), list(ids = ids[patients]))
}

# The fit's first patients who are at risk at the landmark and have every marker by then.
patients_at_risk <- function(fitted, columns, landmark, count) {
  measured <- lapply(fitted$markers, function(marker) {
    marker$fixed$patient[marker$fixed$data[[fitted$time]] <= landmark]
  })
  at_risk <- which(fitted$follow_up > landmark & has_covariates(columns$subjects))
  chosen <- head(Reduce(intersect, measured, at_risk), count)
  if (!length(chosen)) {
    refuse("has no patient who is measured by the landmark and at risk after it")
  }
  chosen
}

# Python writes the patient's number, the time and the inputs in order, with levels as numbers.
given_cohort <- function(fitted, columns, path) {
  table <- read.csv(path, colClasses = "numeric")
  data <- Map(
    function(values, cells) if (length(values)) values[cells] else cells,
    input_values(fitted, columns),
    table[-(1:2)]
  )
  data <- list2DF(c(data, setNames(table[2], fitted$time)))
  subjects <- data[
    match(seq_len(max(table[[1]])), table[[1]]),
    names(columns$subjects),
    drop = FALSE
  ]
  list(
    subjects = subjects,
    visits = lapply(fitted$markers, visits_of, fitted$time, data, table[[1]])
  )
}

up_to <- function(cohort, time, landmark) {
  cohort$visits <- lapply(cohort$visits, function(visits) visits[visits[[time]] <= landmark, ])
  cohort
}

measurements_of <- function(marker, visits) {
  value <- value_of(marker$response, visits)
  as.double(if (is.factor(value)) value != levels(value)[1] else value)
}

table_of <- function(fitted, columns, cohort) {
  visits <- Map(
    function(marker, visits) {
      list(
        patient = visits$.patient - 1,
        time = visits[[fitted$time]],
        value = measurements_of(marker, visits)
      )
    },
    fitted$markers,
    cohort$visits
  )
  covariates <- lapply(columns$covariates, function(covariate) {
    value <- covariate$value(cohort$subjects)
    if (is.null(covariate$description$levels)) as.double(value) else as.character(value)
  })
  list(
    ids = as.character(cohort$ids %||% seq_len(nrow(cohort$subjects))),
    covariates = covariates,
    visits = unname(visits)
  )
}

# A marker's visits with the covariates beside them, as a package takes new data.
long_data <- function(cohort, marker, id) {
  visits <- cohort$visits[[marker]]
  data <- cohort$subjects[visits$.patient, , drop = FALSE]
  data[names(visits)] <- visits
  data[[id]] <- visits$.patient
  row.names(data) <- NULL
  data
}

# The packages look for the outcome's variables in new data, although they do not use the values.
with_placeholders <- function(data, names, value) {
  data[setdiff(names, names(data))] <- value
  data
}
