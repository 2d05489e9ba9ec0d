# Fits of JM::jointModel.

read_jm <- function(fit, survival_data) {
  if (!fit$method %in% c("weibull-PH-GH", "piecewise-PH-GH", "spline-PH-GH")) {
    refuse(
      "has the method ",
      quoted(sub("-GH", "", fit$method)),
      "; a model file expresses ",
      "weibull-PH, piecewise-PH and spline-PH"
    )
  }
  if (fit$LongFormat) {
    refuse_start_stop()
  }
  is_survreg <- !"tt" %in% names(attr(fit$termsT, "specials"))
  if (is_survreg && all(fit$y$logT[fit$id] >= fit$times)) {
    refuse(
      "was fitted to exp() of the event times: JM expects survreg() to store their logs, which ",
      "it no longer does; fit again with coxph(x = TRUE), which gives JM the same model"
    )
  }
  layout <- jm_layout(fit)
  recovered <- jm_survival_data(fit, survival_data)
  fit$termsT <- recovered$terms
  visit_design <- function(terms, matrix) {
    list(
      terms = terms_of(terms),
      formula = delete.response(terms),
      data = fit$data,
      patient = fit$id,
      matrix = matrix
    )
  }
  event_design <- function(terms, matrix, ...) {
    list(terms = terms, data = recovered$data, patient = fit$x$idT, matrix = matrix, ...)
  }
  association <- function(alpha, by, matrix, feature) {
    terms <- if (!is.null(by)) terms_of(terms(model.frame(by, recovered$data)))
    if (length(alpha)) event_design(terms, matrix, marker = 1, alpha = alpha, feature = feature)
  }
  event_terms <- terms_of(fit$termsT)
  stratum <- fit$y$strata %||% factor(0 * fit$x$idT)
  by <- if (nlevels(stratum) > 1) strata_of(event_terms)
  strata <- event_design(
    list(by),
    NULL,
    by = by,
    index = as.integer(stratum),
    labels = levels(stratum)
  )
  is_weibull <- fit$method == "weibull-PH-GH"
  gamma <- if (is_weibull) layout$at$gammas[-1] else layout$at$gammas
  list(
    package = "JM",
    time = fit$timeVar,
    id = "id",
    notes = c(
      recovered$notes,
      if (isTRUE(fit$convergence != 0)) "JM reports that the fit did not converge",
      layout$notes
    ),
    ids = rownames(fit$EB$post.b) %||% seq_len(fit$n),
    follow_up = exp(fit$y$logT)[!duplicated(fit$x$idT)],
    estimate = layout$estimate,
    draws = layout$draws,
    default_draws = function() layout$draws(DEFAULT_DRAWS),
    markers = list(list(
      response = response_of(fit$termsYx),
      family = "gaussian",
      fixed = visit_design(fit$termsYx, fit$x$X),
      random = visit_design(fit$termsYz, fit$x$Z),
      beta = layout$at$betas,
      sigma = layout$at$sigma
    )),
    covariance = matrix(layout$at$D, ncol(fit$x$Z)),
    linear = list(event_design(
      without_strata(event_terms),
      fit$x[["W"]],
      formula = delete.response(fit$termsT),
      coefficients = function(thetas) thetas[, gamma, drop = FALSE]
    )),
    associations = Filter(
      length,
      list(
        association(
          layout$at$alpha,
          fit$interFact$value,
          fit$x$WintF.vl,
          list(label = "the value", form = "value", lag = fit$y$lag)
        ),
        association(layout$at$Dalpha, fit$interFact$slope, fit$x$WintF.sl, jm_second_feature(fit))
      )
    ),
    strata = strata,
    causes = competing_causes(
      strata,
      c(all.vars(delete.response(fit$termsT)), jm_interacting(fit))
    ),
    baselines = function(thetas) jm_baselines(fit, layout$at, thetas),
    log_hazards = function(theta, patients, b) jm_log_hazards(fit, layout$at, theta, patients, b),
    log_density = function(theta, patients, b) {
      vapply(seq_along(patients), FUN.VALUE = 0, function(k) {
        jm_log_posterior(fit, layout$at, theta, match(patients[k], fit$x$idT), b[k, ])(1, 0)
      })
    },
    predictor = function(cohort, landmark, times) jm_predictor(fit, layout, cohort, landmark, times)
  )
}

jm_interacting <- function(fit) c(all.vars(fit$interFact$value), all.vars(fit$interFact$slope))

# derivForm is whatever the user wrote. The check finds out which feature it is.
jm_second_feature <- function(fit) {
  called <- c(all.names(fit$derivForm$fixed), all.names(fit$derivForm$random))
  rule <- if (any(c("ins", "ibs") %in% called)) {
    "quadrature"
  } else if (any(c("dns", "dbs") %in% called)) {
    "quotient"
  }
  list(
    label = paste("derivForm", as_text(fit$derivForm$fixed)),
    form = "unknown",
    lag = fit$y$lag,
    rule = rule
  )
}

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
  at <- split(seq_along(estimate), factor(rep(names, lengths(parts)), names))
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
  part <- function(positions) thetas[, positions, drop = FALSE]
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
        stratum = as.integer(fit$y$strata[row] %||% 1),
        time = nodes$time[own],
        value = log(-vapply(own, density, 0, exp(HEAVY))) - HEAVY
      )
    })
  )
}

jm_predictor <- function(fit, layout, cohort, landmark, times) {
  if (fit$CompRisk) {
    refuse("has competing risks, for which JM makes no predictions")
  }
  if (length(both <- intersect(all.vars(fit$termsYx[[2]]), names(cohort$subjects)))) {
    refuse("has ", quoted(both), " as the marker and as a covariate, which JM cannot predict with")
  }
  data <- long_data(cohort, 1, ".patient")
  data[setdiff(all.vars(fit$termsT[[2]]), names(data))] <- 1
  survfit <- function(..., own = JM:::survfitJM.jointModel) {
    own(
      fit,
      data,
      ".patient",
      survTimes = times,
      last.time = rep(landmark, nrow(cohort$subjects)),
      ...
    )
  }
  function(thetas = NULL) {
    if (is.null(thetas)) {
      return(
        1 - unlist(lapply(survfit(simulate = FALSE)$summaries, function(each) each[, "predSurv"]))
      )
    }
    drawn <- 0
    next_draw <- function(...) layout$to_free(thetas[drawn <<- drawn + 1, ])
    found <- survfit(
      M = nrow(thetas),
      own = with_replaced(JM:::survfitJM.jointModel, mvrnorm = next_draw)
    )
    1 - do.call(rbind, lapply(found$full.results, unlist))
  }
}
