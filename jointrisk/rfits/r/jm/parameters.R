# JM's parameters, their normal approximation, and the baselines that they give.

# The estimate, where its parts are, and the scale on which JM's normal approximation holds.
jm_layout <- function(fit) {
  names <- c("betas", "sigma", "gammas", "alpha", "Dalpha", "sigma.t", "xi", "gammas.bs", "D")
  parts <- setNames(lapply(names, function(name) fit$coefficients[[name]]), names)
  size <- ncol(fit$x$Z)
  is_diagonal <- length(parts$D) < size^2
  if (is_diagonal) {
    parts$D <- diag(c(parts$D))
  }
  estimate <- unlist(parts, use.names = FALSE)
  at <- block_positions(lengths(parts))
  varying <- setdiff(seq_along(estimate), c(at$D, if (!is.null(fit$scaleWB)) at$sigma.t))
  logged <- varying %in% c(at$sigma, at$sigma.t, at$xi)
  to_free <- function(theta) {
    D <- matrix(theta[at$D], size)
    c(
      replace(theta[varying], logged, log(theta[varying][logged])),
      if (is_diagonal) log(diag(D)) else JM:::chol.transf(D)
    )
  }
  from_free <- function(free) {
    own <- free[seq_along(varying)]
    D <- if (is_diagonal) {
      diag(exp(free[-seq_along(own)]))
    } else {
      JM:::chol.transf(free[-seq_along(own)])
    }
    replace(estimate, c(varying, at$D), c(replace(own, logged, exp(own[logged])), D))
  }
  root <- tryCatch(chol(vcov(fit)), error = function(error) NULL)
  draws <- function(count) {
    if (is.null(root)) {
      return(NULL)
    }
    t(apply(
      to_free(estimate) + crossprod(root, matrix(rnorm(count * ncol(root)), ncol = count)),
      2,
      from_free
    ))
  }
  notes <- if (is.null(root)) "the fit's Hessian is not positive definite, so there are no draws"
  list(estimate = estimate, at = at, to_free = to_free, draws = draws, notes = notes)
}

jm_baselines <- function(fit, at, thetas) {
  part <- function(positions) columns_at(thetas, positions)
  knots <- fit$control$knots
  if (fit$method == "weibull-PH-GH") {
    return(list(list(type = "weibull", logs = part(at$gammas[1]), shape = c(part(at$sigma.t)))))
  }
  if (fit$method == "piecewise-PH-GH") {
    # JM fits with the user's own knots moved by 1e-6, but stores them unmoved.
    breaks <- sort(knots)
    if (max(fit$x$P[!duplicated(jm_piece_owner(fit))]) * 2 > breaks[1] + 5e-7) {
      breaks <- breaks + 1e-6
    }
    return(list(list(type = "piecewise_constant", breaks = breaks, logs = log(part(at$xi)))))
  }
  owner <- rep(seq_along(knots), lengths(knots) - fit$control$ord)
  lapply(seq_along(knots), function(k) {
    logs <- part(at$gammas.bs[owner == k])
    list(
      type = "log_bspline",
      knots = knots[[k]],
      degree = fit$control$ord - 1,
      logs = logs,
      drop_before = abs(logs[1, 1])
    )
  })
}
