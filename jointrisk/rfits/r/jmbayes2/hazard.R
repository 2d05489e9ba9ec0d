# JMbayes2's associations and baselines, with its centring undone.

jmbayes2_associations <- function(fit, at, patient) {
  info <- fit$model_info
  U <- fit$model_data$U_H
  alphas <- split(at$alphas, rep(seq_along(U), vapply(U, ncol, 0)))
  is_feature <- function(variable) {
    any(
      c("value", "slope", "area", "velocity", "acceleration", "coefs", "Delta") %in%
        all.names(variable$call)
    )
  }
  unlist(
    recursive = FALSE,
    lapply(seq_along(U), function(m) {
      owned <- info$FunForms_per_outcome[[m]]
      names <- colnames(U[[m]])[unlist(owned)]
      transformed <- unlist(info$Funs_FunForms[[m]]) != "identity" | duplicated(names)
      if (any(transformed)) {
        refuse(
          "has the association ",
          quoted(names[transformed][1]),
          ", which is not linear in the ",
          "marker; a model file cannot express it"
        )
      }
      if (length(info$IE_time[[m]])) {
        refuse("has an intermediate event (IE_time), which a model file cannot express")
      }
      terms <- lapply(terms_of(terms(info$functional_forms[[m]])), Filter, f = Negate(is_feature))
      # One setting serves all the forms of a marker, as it does in the fit.
      setting <- function(name) if (length(info[[name]][[m]])) info[[name]][[m]][[1]]
      Map(
        function(columns, form) {
          label <- colnames(U[[m]])[columns[1]]
          feature <- switch(
            form,
            value = list(form = "value"),
            slope = ,
            velocity = list(
              form = if (setting("direction") == "both") "slope" else "backward_slope",
              rule = "quotient",
              step = setting("eps")
            ),
            area = list(form = "average", rule = "quadrature", window = setting("time_window")),
            Delta = list(
              form = if (setting("standardise")) "mean_slope" else "change",
              window = setting("time_window")
            ),
            refuse("has the association ", quoted(label), ", which a model file cannot express")
          )
          list(
            terms = terms,
            matrix = jmbayes2_first_nodes(fit, columns_at(U[[m]], columns)),
            data = fit$model_data$dataS,
            patient = patient,
            marker = m,
            alpha = alphas[[m]][columns],
            feature = c(label = label, feature)
          )
        },
        unname(owned),
        info$collapsed_functional_forms[[m]]
      )
    })
  )
}

# The fit centres some fixed columns, and shifts the intercept to match. In area() it takes the
# shifted intercept with uncentred columns, so the fitted hazard has this constant more.
jmbayes2_area_offsets <- function(fit, at, associations) {
  areas <- Filter(
    function(each) {
      each$feature$form == "average" && any(fit$model_data$Xbar[[each$marker]] != 0)
    },
    associations
  )
  lapply(areas, function(area) {
    area$coefficients <- function(thetas) {
      shift <- columns_at(thetas, at$betas[[area$marker]]) %*%
        fit$model_data$Xbar[[area$marker]]
      columns_at(thetas, area$alpha) * c(shift)
    }
    area
  })
}

jmbayes2_baselines <- function(fit, at, thetas) {
  control <- fit$control
  # The stored baseline belongs to centred covariates and centred marker terms.
  centring <- columns_at(thetas, at$alphas) %*% unlist(fit$Wlong_bar)
  if (fit$model_data$any_gammas) {
    centring <- centring + columns_at(thetas, at[["gammas"]]) %*% c(fit$W_bar)
  }
  widths <- attr(fit$model_data$W0_H, "ncW0")
  lapply(seq_along(widths), function(k) {
    logs <- columns_at(thetas, at$bs_gammas[rep(seq_along(widths), widths) == k])
    knots <- control$knots[[k]]
    baseline <- list(
      type = "log_bspline",
      degree = control$Bsplines_degree[k],
      drop_before = abs(logs[1, 1])
    )
    if (control$basis[k] != "bs") {
      natural <- natural_as_bspline(knots)
      knots <- natural$knots
      logs <- logs %*% t(natural$map)
      baseline <- list(type = "log_bspline", degree = 3, is_natural = TRUE)
    }
    in_log_time <- control$timescale_base_hazard[k] != "identity"
    c(
      baseline,
      list(
        knots = if (in_log_time) exp(knots) else knots,
        in_log_time = in_log_time,
        logs = logs - c(centring)
      )
    )
  })
}
