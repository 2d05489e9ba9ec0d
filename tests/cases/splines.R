# Freezes R's spline bases: Rscript splines.R > splines.json (under a second; needs jsonlite).
library(splines)

layouts <- list(
  list(knots = numeric(0), boundary = c(0, 10)),
  list(knots = 2.05, boundary = c(0, 14.1)),
  list(knots = 9.5, boundary = c(0.25, 10)),
  list(knots = c(1.12, 2.9), boundary = c(0.25, 5)),
  list(knots = c(0.5, 0.51, 3, 7.25), boundary = c(-1, 8)),
  list(knots = c(2, 2, 4), boundary = c(1, 6)),
  list(knots = c(182, 365, 730, 1461, 2922), boundary = c(30, 5152))
)

frozen <- function(basis, layout, evaluate) {
  end <- layout$boundary[2]
  times <- sort(unique(c(round(end * 0:15 / 11, 6), layout$knots, pmax(layout$boundary, 0))))
  # bs() warns about times outside the boundary, which are wanted here.
  columns <- suppressWarnings(evaluate(times))
  list(
    basis = c(basis, list(knots = I(layout$knots), boundary = layout$boundary)),
    times = times,
    columns = matrix(sprintf("%.17g", columns), nrow = length(times))
  )
}

cases <- list()
for (layout in layouts) {
  cases[[length(cases) + 1]] <- frozen(list(type = "natural_spline"), layout, function(t) {
    ns(t, knots = layout$knots, Boundary.knots = layout$boundary)
  })
  for (degree in c(1, 2, 3, 5)) {
    if (degree < max(0, table(layout$knots))) next
    cases[[length(cases) + 1]] <- frozen(list(type = "bspline", degree = degree), layout, function(t) {
      bs(t, knots = layout$knots, Boundary.knots = layout$boundary, degree = degree)
    })
  }
}
cat(jsonlite::toJSON(list(made_with = R.version.string, cases = cases), auto_unbox = TRUE, digits = NA), "\n")
