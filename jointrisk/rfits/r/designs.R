# The design matrices that a fit stored, written in the model file's columns.
#
# Solving for the stored matrix, instead of reading its formula's coding, covers any contrasts.

# For each term of the model file, the matrix that takes the fit's coefficients to its own.
design_maps <- function(design, columns, rows = seq_along(design$patient)) {
  if (!length(design$matrix)) {
    return(no_names)
  }
  terms <- lapply(design$terms, function(term) products(lapply(term, spanning_terms, columns)))
  order <- c("time", names(columns$bases), names(columns$covariates))
  terms <- unique(lapply(c(list(character()), unlist(terms, recursive = FALSE)), function(names) {
    order[sort(match(names, order))]
  }))
  patient <- design$patient[rows]
  times <- design$data[[columns$time]][rows]
  parts <- lapply(terms, term_matrix, columns, patient, times)
  map <- exact_map(do.call(cbind, parts), design$matrix[rows, , drop = FALSE])
  if (is.null(map) || !is_determined(terms, parts, columns, patient, times)) {
    refuse(
      "has the columns ",
      quoted(colnames(design$matrix)),
      ", which ",
      if (is.null(map)) {
        "its formula does not give from the data at hand"
      } else {
        "leave some combination of its covariates without a patient, and so undefined"
      }
    )
  }
  owner <- rep(seq_along(terms), vapply(parts, ncol, 0))
  maps <- lapply(seq_along(terms), function(k) map[owner == k, , drop = FALSE])
  names(maps) <- sub("^$", "intercept", vapply(terms, paste, "", collapse = ":"))
  Filter(function(part) any(part != 0), maps)
}

# Whether the data span all that new patients could, with covariates in any combination.
is_determined <- function(terms, parts, columns, patient, times) {
  rank <- function(parts) qr(do.call(cbind, parts), tol = 1e-11)$rank
  if (rank(parts) == sum(vapply(parts, ncol, 0))) {
    return(TRUE)
  }
  mixed <- list2env(as.list(columns))
  count <- 20 * length(patient)
  mixed$subjects <- list2DF(
    lapply(columns$subjects, function(values) {
      values[patient][sample.int(length(patient), count, TRUE)]
    }),
    count
  )
  rank(lapply(terms, term_matrix, mixed, seq_len(count), rep(times, 20))) == rank(parts)
}

# Each term's coefficients, with a row for each set of parameters.
mapped <- function(maps, coefficients) lapply(maps, function(map) coefficients %*% t(map))
