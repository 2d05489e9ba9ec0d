# Strata of the survival model, which may be competing events.

# Which stratum each combination of the stratifying variables is in, as a tree of their levels.
strata_tree <- function(strata, columns, leaves, by = strata$by, rows = seq_along(strata$index)) {
  if (!length(by)) {
    return(leaves[[strata$index[rows[1]]]])
  }
  variable <- by[[1]]
  name <- if (is.name(variable$call)) {
    add_input(variable$label, columns)
  } else {
    add_transformed(variable, columns)
  }
  if (!length(name)) {
    return(strata_tree(strata, columns, leaves, by[-1], rows))
  }
  covariate <- columns$covariates[[name]]
  values <- covariate$value(columns$subjects)[strata$patient[rows]]
  groups <- split(rows, factor(as.character(values), covariate$description$levels))
  if (!length(groups) || !all(lengths(groups))) {
    refuse(
      "has no stratum for some level of ",
      quoted(variable$label),
      "; make the strata one factor"
    )
  }
  branches <- lapply(
    groups,
    strata_tree,
    strata = strata,
    columns = columns,
    leaves = leaves,
    by = by[-1]
  )
  list(type = "stratified", by = name, strata = branches)
}

# If each patient has a row in every stratum, the strata are competing events. Returns, for each,
# the values of the variables that tell them apart.
competing_causes <- function(strata, inputs) {
  if (!anyDuplicated(strata$patient)) {
    return(NULL)
  }
  if (any(table(strata$patient, strata$index) != 1)) {
    refuse(
      "has several rows of survival data for a patient, but not one in each stratum; of such ",
      "fits a model file expresses only competing risks without further strata"
    )
  }
  differs <- vapply(intersect(inputs, names(strata$data)), FUN.VALUE = NA, function(name) {
    count <- nrow(unique(data.frame(strata$index, strata$data[[name]])))
    count == max(strata$index) && length(unique(strata$data[[name]])) > 1
  })
  causes <- strata$data[
    match(seq_len(max(strata$index)), strata$index),
    names(which(differs)),
    drop = FALSE
  ]
  row.names(causes) <- stratum_level(strata$labels)
  causes
}

# strata() may label a level as `name=level`.
stratum_level <- function(label) sub("^[^=]*=", "", label)
