# R's formulas, taken apart into variables such as `sex`, `log(age)` or `ns(year, 3)`.

# For each term, its variables. A variable's `call` holds what the fit learnt, such as knots.
terms_of <- function(terms, learnt = terms) {
  if (length(attr(terms, "offset"))) {
    refuse("has an offset(), which a model file cannot express")
  }
  listed <- function(from, what) as.list(attr(from, what) %||% attr(from, "variables"))[-1]
  known <- vapply(listed(learnt, "variables"), as_text, "")
  variables <- lapply(listed(terms, "variables"), function(written) {
    call <- listed(learnt, "predvars")[[match(as_text(written), known)]] %||% written
    list(
      label = as_text(written),
      call = call,
      home = environment(learnt) %||% globalenv(),
      is_learnt = as_text(call) != as_text(written)
    )
  })
  lapply(seq_along(attr(terms, "term.labels")), function(k) {
    variables[attr(terms, "factors")[, k] > 0]
  })
}

variables_of <- function(terms) unlist(terms, recursive = FALSE)

function_of <- function(call) {
  if (is.call(call)) sub(".*::", "", as_text(call[[1]])) else ""
}

is_strata <- function(variable) function_of(variable$call) == "strata"

# The variables inside strata(a, b).
strata_of <- function(terms) {
  outer <- Find(is_strata, variables_of(terms))
  arguments <- as.list(outer$call)[-1]
  arguments <- arguments[!allNames(arguments) %in% c("shortlabel", "na.group", "sep")]
  lapply(unname(arguments), function(call) {
    list(label = as_text(call), call = call, home = outer$home, is_learnt = FALSE)
  })
}

without_strata <- function(terms) {
  Filter(function(term) length(term) > 1 || !is_strata(term[[1]]), terms)
}

inputs_of <- function(variable, data) intersect(all.vars(variable$call), names(data))

value_of <- function(variable, data) {
  tryCatch(suppressWarnings(eval(variable$call, data, variable$home)), error = function(error) {
    refuse(
      "cannot compute ",
      quoted(variable$label),
      ": ",
      conditionMessage(error),
      "; if it needs ",
      "something from your R session, call jointrisk_import() there (see --r-script)"
    )
  })
}

# Whether the call is plain arithmetic, which behaves the same beyond any range that is tried.
is_arithmetic <- function(call) {
  plain <- c("I", "(", "+", "-", "*", "/", "^", "poly", "scale", "c", "list")
  !is.call(call) ||
    function_of(call) %in% plain && all(vapply(as.list(call)[-1], is_arithmetic, NA))
}

# As a function of one number, with a column of the result for each of the variable's.
as_function <- function(variable, input) {
  function(x) {
    value <- value_of(variable, setNames(list(x), input))
    matrix(if (is.factor(value)) NA else as.double(value), length(x))
  }
}

# Solves columns %*% map = target, or returns NULL. Rounding noise around short numbers is removed.
exact_map <- function(columns, target) {
  if (!all(is.finite(target))) {
    return(NULL)
  }
  map <- qr.coef(qr(columns, tol = 1e-11), target)
  map[is.na(map)] <- 0
  size <- function(matrix) pmax(apply(abs(matrix), 2, max), .Machine$double.xmin)
  noise <- 1e-12 * outer(1 / size(columns), size(target))
  map <- ifelse(abs(map) < noise, 0, ifelse(abs(map - signif(map, 4)) < noise, signif(map, 4), map))
  if (all(t(abs(columns %*% map - target)) <= 1e-10 * size(target))) map
}

# The coefficients (power, column) of the lowest degree that reproduce `fun`, or NULL.
as_polynomial <- function(fun, from, to, origin, highest) {
  x <- from + (to - from) * (0:39) / 40
  for (degree in 0:highest) {
    map <- exact_map(outer(x - origin, 0:degree, "^"), fun(x))
    if (!is.null(map)) return(map)
  }
}
