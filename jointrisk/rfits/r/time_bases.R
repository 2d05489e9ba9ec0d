# Functions of time in a formula, as bases of a model file.

time_basis <- function(variable, time, follow_up) {
  fun <- as_function(variable, time)
  kind <- function_of(variable$call)
  if (kind %in% c("ns", "bs") && identical(variable$call[[2]], as.name(time))) {
    made <- attributes(value_of(variable, setNames(list(follow_up * (0:9) / 9), time)))
    spline <- list(knots = sort(unname(made$knots)), boundary = unname(made$Boundary.knots))
    if (!made$intercept && kind == "ns") {
      return(c(type = "natural_spline", spline))
    }
    if (!made$intercept) return(c(type = "bspline", spline, degree = made$degree))
  }
  breaks <- if (!is_arithmetic(variable$call)) numbers_in(variable$call, time, variable$home)
  breaks <- sort(unique(breaks[is.finite(breaks) & breaks > 0]))
  end <- 2 * max(follow_up, breaks)
  if (is.null(pieces_of(fun, breaks, end))) {
    refuse(
      "has the term ",
      quoted(variable$label),
      ", which is not a polynomial or a spline in time; ",
      "a model file cannot express it"
    )
  }
  for (each in breaks) {
    if (!is.null(pieces_of(fun, setdiff(breaks, each), end))) breaks <- setdiff(breaks, each)
  }
  pieces <- pieces_of(fun, breaks, end)
  columns <- lapply(seq_len(ncol(pieces[[1]])), function(k) {
    lapply(pieces, function(piece) as.list(piece[, k]))
  })
  list(type = "piecewise_polynomial", breaks = as.double(breaks), coefficients = columns)
}

# Any number in the call may be a time at which the function changes.
numbers_in <- function(call, time, home) {
  if (!time %in% all.vars(call)) {
    value <- tryCatch(eval(call, home), error = function(error) NULL)
    return(if (is.numeric(value)) as.double(value))
  }
  if (is.call(call)) unlist(lapply(as.list(call)[-1], numbers_in, time, home))
}

pieces_of <- function(fun, breaks, end) {
  origins <- if (length(breaks)) c(breaks[1], breaks) else 0
  pieces <- Map(as_polynomial, list(fun), c(0, breaks), c(breaks, end), origins, 6)
  if (!any(vapply(pieces, is.null, NA))) pieces
}

# R's natural spline with an intercept, as cubic B-splines: the knots, and a map of coefficients.
natural_as_bspline <- function(knots) {
  ends <- range(knots)
  vector <- sort(c(rep(ends, 3), knots))
  x <- approx(seq_along(knots), knots, n = 8 * length(knots))$y
  inner <- knots[-c(1, length(knots))]
  natural <- splines::ns(x, knots = inner, Boundary.knots = ends, intercept = TRUE)
  list(knots = vector, map = qr.solve(splines::splineDesign(vector, x), unclass(natural)))
}
