# A small joint model in base R: one marker, m(t) = level + slope * t, and a Weibull baseline.
# A question is a nested list. b is a matrix with a row for each point.

supports <- c("hazard", "cumulative_hazard", "risk", "baseline_weibull", "association_value",
              "association_slope", "covariate_number", "no_measurements", "several_patients")

grid <- as.matrix(expand.grid(seq(-8, 8, by = 0.4), seq(-8, 8, by = 0.4)))

# Gauss-Legendre on (0, 1), by the method of Golub and Welsch.
rule <- local({
  k <- 1:31
  jacobi <- diag(0, 32)
  jacobi[cbind(k + 1, k)] <- k / sqrt(4 * k^2 - 1)
  e <- eigen(jacobi, symmetric = TRUE)
  list(u = (e$values + 1) / 2, weight = e$vectors[1, ]^2)
})

patient <- function(model, rows) {
  marker <- model$markers[[1]]
  event <- model$events[[1]]
  known <- c(list(intercept = 1, time = 0), rows[[1]])
  total <- function(beta) sum(unlist(beta) * unlist(known[names(beta)]))
  line <- c(total(marker$fixed), marker$fixed$time[[1]])

  hazard <- function(t, b) {
    own <- sweep(b, 2, line, "+")
    exponent <- matrix(total(event$coefficients), nrow(b), length(t))
    for (link in event$associations) {
      columns <- if (link$type == "value") rbind(1, t) else rbind(0, t^0)
      exponent <- exponent + link$alpha[[1]] * own %*% columns
    }
    h0 <- with(event$baseline, rate * shape * t^(shape - 1))
    exp(exponent) * rep(h0, each = nrow(b))
  }

  # t = start + width * u^4 smooths the Weibull power at time 0.
  cumulative_hazard <- function(start, width, b) {
    drop(hazard(start + width * rule$u^4, b) %*% (4 * width * rule$u^3 * rule$weight))
  }

  risk <- function(landmark, horizon) {
    seen <- Filter(function(row) !is.null(row[[marker$name]]) && row$time <= landmark, rows)
    column <- function(name) vapply(seen, `[[`, 0, name)
    design <- cbind(column("time")^0, column("time"))
    prior <- matrix(unlist(model$random_covariance), 2)
    covariance <- solve(solve(prior) + crossprod(design) / marker$sigma^2)
    centre <- covariance %*% crossprod(design, column(marker$name) - design %*% line)
    b <- sweep(grid %*% chol(covariance), 2, centre / marker$sigma^2, "+")
    weight <- exp(-rowSums(grid^2) / 2 - cumulative_hazard(0, landmark, b))
    weighted.mean(-expm1(-cumulative_hazard(landmark, horizon, b)), weight)
  }

  list(hazard = hazard, cumulative_hazard = cumulative_hazard, risk = risk)
}

# Returns a number for each patient, in order of first appearance.
answer <- function(q) {
  ids <- vapply(q$patients, function(row) as.character(row$id), "")
  vapply(unique(ids), function(id) {
    own <- patient(q$model, q$patients[ids == id])
    b <- rbind(unlist(q$effects))
    switch(q$quantity,
           hazard = own$hazard(q$time, b),
           cumulative_hazard = own$cumulative_hazard(0, q$time, b),
           risk = own$risk(q$landmark, q$horizon))
  }, 0)
}
