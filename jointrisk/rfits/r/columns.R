# The covariates and bases of the model file.
#
# A covariate keeps a data column's name only if it holds that column's own values. Anything else
# is named by its R expression, so that a raw column cannot be taken for a transformed one.

new_columns <- function(fitted) {
  columns <- new.env()
  columns$time <- fitted$time
  columns$follow_up <- max(fitted$follow_up)
  columns$causes <- names(fitted$causes)
  columns$subjects <- subjects_of(fitted)
  columns$taken <- c("id", "time", "intercept", vapply(fitted$markers, marker_name, ""))
  columns$covariates <- columns$bases <- no_names
  variables <- variables_of(unlist(lapply(designs_of(fitted), `[[`, "terms"), recursive = FALSE))
  coded <- Filter(
    function(variable) {
      function_of(variable$call) %in% c("factor", "as.factor", "ordered", "as.ordered", "strata")
    },
    variables
  )
  arguments <- unlist(lapply(coded, function(variable) as.list(variable$call)[-1]))
  arguments <- Filter(is.name, c(arguments, lapply(fitted$strata$by, `[[`, "call")))
  columns$recoded <- intersect(vapply(arguments, as_text, ""), names(columns$subjects))
  columns$categories <- union(names(Filter(Negate(is.numeric), columns$subjects)), columns$recoded)
  columns
}

file_name <- function(label) trimws(gsub("[:[:cntrl:]]", "_", gsub("[[:alnum:].]+:::?", "", label)))

# A factor counts as 1 unless it is at its first level.
marker_name <- function(marker) {
  value <- value_of(marker$response, marker$fixed$data)
  level <- if (is.factor(value)) paste(" is", paste(levels(value)[-1], collapse = " or "))
  file_name(paste0(marker$response$label, level))
}

# Adds an entry unless an equal one is there, and returns its name.
registered <- function(columns, kind, label, entry) {
  same <- Filter(function(other) identical(other$key, entry$key), columns[[kind]])
  if (length(same)) {
    return(names(same))
  }
  name <- file_name(label)
  if (name %in% columns$taken && kind == "covariates") {
    name <- paste(name, "at baseline")
  }
  columns$taken <- make.unique(c(columns$taken, name), " #")
  name <- columns$taken[length(columns$taken)]
  columns[[kind]][[name]] <- entry
  name
}

add_covariate <- function(columns, label, key, value, is_category) {
  levels <- if (is_category) levels(factor(value(columns$subjects)))
  if (is_category && length(levels) < 2) {
    return(character())
  }
  description <- list(type = if (is_category) "category" else "number", levels = levels)
  entry <- list(key = key, description = description, value = value)
  registered(columns, "covariates", label, entry)
}

add_input <- function(input, columns) {
  value <- function(subjects) as.vector(subjects[[input]])
  if (is.factor(columns$subjects[[input]])) {
    value <- function(subjects) subjects[[input]]
  }
  add_covariate(columns, input, input, value, input %in% columns$categories)
}

# A variable as a covariate of its own, or as one for each of its columns.
add_transformed <- function(variable, columns) {
  subjects <- columns$subjects[inputs_of(variable, columns$subjects)]
  subjects <- subjects[complete.cases(subjects), , drop = FALSE]
  whole <- value_of(variable, subjects)
  # The lower half alone would not show a min(), nor the upper half a max().
  halves <- split(order(subjects[[1]]), seq_len(nrow(subjects)) > nrow(subjects) %/% 2)
  is_same_in <- function(rows) {
    part <- value_of(variable, subjects[rows, , drop = FALSE])
    isTRUE(all.equal(c(as.matrix(part)), c(as.matrix(whole)[rows, ])))
  }
  if (!all(vapply(halves, is_same_in, NA))) {
    refuse(
      "has the term ",
      quoted(variable$label),
      ", whose value for one patient depends on the ",
      "other patients; compute it as a column of the data, and fit again"
    )
  }
  vapply(seq_len(NCOL(whole)), FUN.VALUE = "", function(k) {
    column <- if (NCOL(whole) > 1) sprintf("[%d]", k)
    value <- function(subjects) {
      found <- value_of(variable, subjects)
      if (is.matrix(found)) {
        found[, k]
      } else if (is.factor(found)) {
        found
      } else {
        as.vector(found)
      }
    }
    add_covariate(
      columns,
      paste0(variable$label, column, if (variable$is_learnt) " as fitted"),
      paste0(as_text(variable$call), column),
      value,
      !is.numeric(whole)
    )
  })
}
