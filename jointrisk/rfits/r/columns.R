# The covariates and bases of the model file, and which of them each variable of a formula needs.
#
# A covariate keeps a data column's name only if it holds that column's own values. Anything else
# is named by its R expression, so that a raw column cannot be taken for a transformed one.

designs_of <- function(fitted) {
  c(
    unlist(lapply(fitted$markers, `[`, c("fixed", "random")), recursive = FALSE),
    fitted$linear,
    fitted$associations,
    list(fitted$strata)
  )
}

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
  first <- order(subjects[[1]])[seq_len(nrow(subjects) %/% 2)]
  part <- value_of(variable, subjects[first, , drop = FALSE])
  if (!isTRUE(all.equal(c(as.matrix(part)), c(as.matrix(whole)[first, ])))) {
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

# Every product of one choice from each list. A choice is a vector of names; none is the intercept.
products <- function(choices) {
  Reduce(
    function(so_far, further) {
      unlist(lapply(further, function(one) lapply(so_far, c, one)), recursive = FALSE)
    },
    choices,
    list(character())
  )
}

# Terms of the model file whose columns span the variable's, whatever its contrasts.
spanning_terms <- function(variable, columns) {
  or_one <- function(names) c(list(character()), as.list(names))
  inputs <- inputs_of(variable, columns$subjects)
  used <- all.vars(variable$call)
  if (columns$time %in% used) {
    if (length(inputs)) {
      refuse(
        "has the term ",
        quoted(variable$label),
        ", which mixes time and covariates; ",
        "write it as an interaction, such as ",
        columns$time,
        ":",
        inputs[1]
      )
    }
    if (is.name(variable$call)) {
      return(list("time"))
    }
    basis <- time_basis(variable, columns$time, columns$follow_up)
    entry <- list(key = basis, description = basis, value = as_function(variable, columns$time))
    return(or_one(registered(columns, "bases", variable$label, entry)))
  }
  if (!length(inputs) && !any(columns$causes %in% used)) {
    value_of(variable, columns$subjects)
  }
  if (all(inputs %in% columns$categories)) {
    return(products(lapply(inputs, function(input) or_one(add_input(input, columns)))))
  }
  if (is.name(variable$call)) {
    return(list(add_input(inputs, columns)))
  }
  if (length(inputs) == 1 && is_arithmetic(variable$call) && !any(columns$causes %in% used)) {
    ends <- range(columns$subjects[[inputs]], na.rm = TRUE)
    powers <- as_polynomial(as_function(variable, inputs), ends[1], ends[2], 0, 2)
    if (!is.null(powers)) {
      return(lapply(seq_len(nrow(powers)) - 1, rep, x = add_input(inputs, columns)))
    }
  }
  or_one(add_transformed(variable, columns))
}

# A term's columns as the model file defines them, the first name varying fastest.
term_matrix <- function(names, columns, patient, times) {
  Reduce(init = matrix(1, length(patient)), x = names, function(left, name) {
    covariate <- columns$covariates[[name]]
    right <- if (name == "time") {
      cbind(times)
    } else if (is.null(covariate)) {
      columns$bases[[name]]$value(times)
    } else {
      value <- covariate$value(columns$subjects)[patient]
      levels <- covariate$description$levels
      if (is.null(levels)) cbind(value) else outer(as.character(value), levels[-1], "==")
    }
    do.call(cbind, lapply(seq_len(ncol(right)), function(k) left * right[, k]))
  })
}
