# JM's own hazards and density, on the designs that the fit stored.

jm_piece_owner <- function(fit) fit$x$id.GK[seq(1, length(fit$x$id.GK), by = fit$control$GKk)]

# The nodes of the fit's own time integral: whose row each is, its time and its piece.
jm_nodes <- function(fit) {
  count <- fit$control$GKk
  if (fit$method != "piecewise-PH-GH") {
    return(list(row = rep(seq_along(fit$x$idT), each = count), time = fit$x$st))
  }
  owner <- jm_piece_owner(fit)
  middle <- ave(2 * fit$x$P, owner, FUN = cumsum) - fit$x$P
  list(
    row = fit$x$id.GK,
    time = c(t(outer(fit$x$P, JM:::gaussKronrod(count)$sk) + middle)),
    piece = rep(ave(owner, owner, FUN = seq_along), each = count)
  )
}

# JM's log density of the visits and b, less `weight` times the hazard at one of the fit's nodes.
jm_log_posterior <- function(fit, at, theta, row, b, nodes = list(time = 1, piece = 1)) {
  x <- fit$x
  visits <- fit$id == x$idT[row]
  W <- cbind(if (fit$method == "weibull-PH-GH") 1, x[["W"]][row, , drop = FALSE])
  has_random_part <- any(fit$derivForm$indRandom != 0)
  # A rule of one node, unless the piecewise baseline counts its knots instead.
  fit$control$GKk <- 1
  density <- with_replaced(
    JM:::log.posterior.b,
    object = fit,
    id = rep(1, sum(visits)),
    idT = 1,
    i = 1,
    LongFormat = FALSE,
    X = x[["X"]][visits, , drop = FALSE],
    Z = x[["Z"]][visits, , drop = FALSE],
    W = W,
    strt = fit$y$strata[row],
    parameterization = fit$parameterization,
    indFixed = fit$derivForm$indFixed,
    indRandom = if (has_random_part) fit$derivForm$indRandom else 1,
    betas.new = theta[at$betas],
    sigma.new = theta[at$sigma],
    D.new = matrix(theta[at$D], length(b)),
    gammas.new = theta[at$gammas],
    alpha.new = theta[at$alpha],
    Dalpha.new = theta[at$Dalpha],
    sigma.t.new = theta[at$sigma.t],
    xi.new = theta[at$xi],
    gammas.bs.new = theta[at$gammas.bs]
  )
  stored <- intersect(c("Xs", "Zs", "Xs.deriv", "Zs.deriv", "Ws.intF.vl", "Ws.intF.sl"), names(x))
  function(node, weight) {
    rule <- lapply(x[stored], function(matrix) matrix[node, , drop = FALSE])
    if (!has_random_part) {
      rule$Zs.deriv <- matrix(0)
    }
    piece <- nodes$piece[node] %||% 1
    count <- if (fit$method == "piecewise-PH-GH") length(fit$control$knots) else 1
    rule <- c(
      rule,
      list(
        st = nodes$time[node],
        wk = rep(weight / count, count),
        ind = piece,
        P = as.double(seq_len(piece) == piece)
      )
    )
    density(b, fit$y[["y"]][visits], list(rule), fit$method, 1)
  }
}

jm_log_hazards <- function(fit, at, theta, patients, b) {
  nodes <- jm_nodes(fit)
  do.call(
    rbind,
    lapply(which(fit$x$idT %in% patients), function(row) {
      patient <- fit$x$idT[row]
      own <- which(nodes$row == row)
      own <- own[spread(length(own), 15)]
      density <- jm_log_posterior(fit, at, theta, row, b[match(patient, patients), ], nodes)
      data.frame(
        patient,
        stratum = as.integer(jm_stratum(fit)[row]),
        time = nodes$time[own],
        value = log(-vapply(own, density, 0, exp(HEAVY))) - HEAVY
      )
    })
  )
}

jm_log_density <- function(fit, at, theta, patients, b) {
  vapply(seq_along(patients), FUN.VALUE = 0, function(k) {
    jm_log_posterior(fit, at, theta, match(patients[k], fit$x$idT), b[k, ])(1, 0)
  })
}
