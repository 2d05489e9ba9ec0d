# Which terms of the model file a variable of a formula needs, and their columns.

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
