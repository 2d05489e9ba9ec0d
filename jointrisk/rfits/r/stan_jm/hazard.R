# stan_jm's associations and baseline.

stan_jm_associations <- function(fit, markers, names) {
  unlist(
    recursive = FALSE,
    lapply(seq_along(markers), function(m) {
      settings <- fit$assoc[, m]
      visits <- markers[[m]]$fixed
      used <- setdiff(names(Filter(isTRUE, settings)), "null")
      lapply(used, function(name) {
        kind <- sub("_data$", "", name)
        linear_kind <- if (markers[[m]]$family == "gaussian") sub("^mu", "eta", kind) else kind
        feature <- switch(
          linear_kind,
          etavalue = list(form = "value"),
          etaslope = list(form = "slope", rule = "quotient", step = fit$epsilon),
          etaauc = list(form = "cumulative", rule = "quadrature"),
          refuse(
            "has the association ",
            quoted(name),
            " for ",
            quoted(markers[[m]]$response$label),
            ", which a model file cannot express"
          )
        )
        if (feature$form == "cumulative" && settings$which_lag != 0) {
          refuse_two_models(
            paste("the association", quoted(name), "with a lag"),
            "weights the area by the time without the lag in the fit, but with it in predictions",
            "drop the lag"
          )
        }
        by <- if (kind == name) ~1 else as.formula(settings$which_formulas[[name]])
        matrix <- model.matrix(by, visits$data)
        label <- paste0("Assoc|Long", m, "|", kind)
        alpha <- which(if (kind == name) names == label else startsWith(names, paste0(label, ":")))
        list(
          terms = terms_of(terms(by)),
          data = visits$data,
          patient = visits$patient,
          marker = m,
          alpha = alpha,
          matrix = matrix[, kind == name | colnames(matrix) != "(Intercept)", drop = FALSE],
          scale = fit$scale_assoc[m],
          feature = c(
            label = paste(name, "of", markers[[m]]$response$label),
            feature,
            lag = settings$which_lag
          )
        )
      })
    })
  )
}

stan_jm_baseline <- function(basehaz, coefficients, intercept) {
  basis <- attributes(basehaz$bs_basis)
  switch(
    basehaz$type_name,
    weibull = list(type = "weibull", logs = cbind(intercept), shape = c(coefficients)),
    piecewise = list(
      type = "piecewise_constant",
      breaks = unname(basehaz$knots[-c(1, length(basehaz$knots))]),
      logs = coefficients + intercept
    ),
    bs = list(
      type = "log_bspline",
      degree = basis$degree,
      logs = coefficients + intercept,
      knots = sort(unname(c(rep(basis$Boundary.knots, basis$degree + 1), basis$knots)))
    )
  )
}
