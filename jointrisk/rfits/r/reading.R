# What the readers of the three packages return, and what they share.
#
# A reader (`read.R` in each package's folder) turns a fit into a list. In it, `theta` is a vector
# of parameters and `thetas` a matrix with one in each row. A design is its `terms`, the `matrix`
# that the fit stored, and the `data` and `patient` of its rows.
#
#   time, id, follow_up        the names of two variables; each patient's last time
#   ids(column)                each patient's id, which JM takes from a column of its survival data
#   estimate, draws(count)     theta; thetas from all of its distribution
#   default_draws()            thetas as the package's own prediction takes them
#   markers                    response, family, designs `fixed` and `random`, `beta` and `sigma`
#   covariance                 D, like `beta`, `sigma` and `alpha` as positions in theta
#   linear                     designs in the log hazard, with `coefficients(thetas)`
#   associations               designs that multiply a `feature` of a `marker`, with `alpha`
#   strata, causes             a design with each row's stratum `index`; see strata.R
#   baselines(thetas)          one for each stratum, with the `logs` that a constant adds to
#   log_hazards, log_density   (theta, patients, b), computed by the package
#   predictor(cohort, ...)     see predict.R; `cannot_predict` says why there is none

DEFAULT_DRAWS <- 200

# With a weight of exp(HEAVY) on one node, a log likelihood is that node's hazard to every digit.
HEAVY <- 150

refuse_start_stop <- function() {
  refuse(
    "has start-stop survival data (delayed entry, covariates that change over time or several ",
    "states), which a model file cannot express"
  )
}

# For blocks of these named sizes, the positions of each in theta.
block_positions <- function(sizes) {
  split(seq_len(sum(sizes)), factor(rep(names(sizes), sizes), names(sizes)))
}

# A symmetric matrix from its lower triangle by column.
symmetric_positions <- function(lower) {
  positions <- diag((sqrt(1 + 8 * length(lower)) - 1) / 2)
  positions[lower.tri(positions, diag = TRUE)] <- lower
  pmax(positions, t(positions))
}

family_name <- function(family, response, y) {
  name <- switch(
    paste(family$family, family$link),
    "gaussian identity" = "gaussian",
    "binomial logit" = "bernoulli",
    "poisson log" = "poisson"
  )
  if (is.null(name) || NCOL(y) > 1) {
    refuse(
      "has the marker ",
      quoted(response$label),
      " with the family ",
      quoted(family$family),
      if (NCOL(y) > 1) " and two columns" else paste0(" and the link ", quoted(family$link)),
      "; a model file has gaussian, 0/1 logit and poisson log markers"
    )
  }
  name
}

response_of <- function(formula) {
  list(label = as_text(formula[[2]]), call = formula[[2]], home = environment(formula))
}

marker_design <- function(terms, matrix, data, patient, learnt = terms) {
  list(
    terms = terms_of(terms, learnt),
    formula = delete.response(terms),
    matrix = matrix,
    data = data,
    patient = patient
  )
}

# The survival model's covariates, whose coefficients are at these positions.
covariate_design <- function(terms, matrix, data, patient, positions) {
  design <- marker_design(terms, matrix, data, patient)
  design$terms <- without_strata(design$terms)
  c(design, coefficients = function(thetas) columns_at(thetas, positions))
}

strata_design <- function(by, index, labels, data, patient) {
  list(terms = list(by), by = by, index = index, labels = labels, data = data, patient = patient)
}
