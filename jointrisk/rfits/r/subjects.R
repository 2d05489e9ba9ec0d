# The fit's patients and their baseline variables, gathered from all of its designs.

designs_of <- function(fitted) {
  c(
    unlist(lapply(fitted$markers, `[`, c("fixed", "random")), recursive = FALSE),
    fitted$linear,
    fitted$associations,
    list(fitted$strata)
  )
}

# One row for each patient, with every variable that a formula reads but time and the cause.
subjects_of <- function(fitted) {
  subjects <- data.frame(row.names = seq_along(fitted$follow_up))
  for (design in designs_of(fitted)) {
    inputs <- unlist(lapply(variables_of(design$terms), inputs_of, design$data))
    for (name in setdiff(inputs, c(fitted$time, names(fitted$causes)))) {
      values <- design$data[[name]]
      if (NCOL(values) > 1) {
        refuse("has the matrix ", quoted(name), " as a column of its data")
      }
      if (is.character(values)) {
        values <- factor(values)
      }
      own <- values[match(seq_len(nrow(subjects)), design$patient)]
      if (any(values != own[design$patient], na.rm = TRUE)) {
        refuse(
          "has the covariate ",
          quoted(name),
          ", which changes over time within a patient; ",
          "a model file cannot express that"
        )
      }
      known <- subjects[[name]] %||% own
      if (any(as.character(known) != as.character(own), na.rm = TRUE)) {
        refuse("has other values of ", quoted(name), " in the survival data than in the visits")
      }
      known[is.na(known)] <- own[is.na(known)]
      subjects[[name]] <- known
    }
  }
  subjects
}

# complete.cases() fails without columns.
has_covariates <- function(subjects) rowSums(is.na(subjects)) == 0
