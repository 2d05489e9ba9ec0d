# A fit's designs and parameters in the model file's terms.

# What holds for any parameters.
translation_of <- function(fitted) {
  columns <- new_columns(fitted)
  maps <- function(designs, ...) lapply(designs, design_maps, columns, ...)
  fixed <- maps(lapply(fitted$markers, `[[`, "fixed"))
  random <- maps(lapply(fitted$markers, `[[`, "random"))
  effects <- effects_map(random, fitted)
  causes <- if (is.null(fitted$causes)) list(event = NULL) else seq_len(nrow(fitted$causes))
  events <- lapply(causes, function(cause) {
    rows <- if (!is.null(cause)) list(fitted$strata$index == cause)
    lapply(fitted[c("linear", "associations")], function(designs) {
      do.call(maps, c(list(designs), rows))
    })
  })
  names(events) <- row.names(fitted$causes) %||% "event"
  baselines <- function(leaves, k) {
    if (is.null(fitted$causes)) strata_tree(fitted$strata, columns, leaves) else leaves[[k]]
  }
  # This adds the stratifying variables to the columns.
  baselines(as.list(fitted$strata$labels), 1)
  list(
    columns = columns,
    fixed = fixed,
    random = random,
    effects = effects,
    events = events,
    baselines = baselines
  )
}

# The matrix that takes the package's b to the model file's. Only contrasts make them differ.
effects_map <- function(random, fitted) {
  whole <- diag(nrow(fitted$covariance))
  at <- 0
  for (k in seq_along(random)) {
    map <- do.call(rbind, random[[k]])
    if (nrow(map) != ncol(map)) {
      refuse(
        "has the random effects ",
        quoted(colnames(fitted$markers[[k]]$random$matrix)),
        ", which are not whole terms of a model file; add the intercept or the lower terms"
      )
    }
    whole[at + seq_len(nrow(map)), at + seq_len(nrow(map))] <- map
    at <- at + nrow(map)
  }
  whole
}

parameters_of <- function(fitted, translation, thetas) {
  at <- function(positions) columns_at(thetas, positions)
  names <- vapply(fitted$markers, marker_name, "")
  markers <- Map(
    function(marker, name, fixed, random) {
      list(
        name = name,
        family = marker$family,
        fixed = mapped(fixed, at(marker$beta)),
        random = names(random),
        sigma = if (length(marker$sigma)) c(at(marker$sigma))
      )
    },
    fitted$markers,
    names,
    translation$fixed,
    translation$random
  )
  events <- Map(
    function(name, maps, k) {
      linear <- no_names
      for (j in seq_along(maps$linear)) {
        part <- mapped(maps$linear[[j]], fitted$linear[[j]]$coefficients(thetas))
        for (term in names(part)) {
          linear[[term]] <- part[[term]] + (linear[[term]] %||% 0)
        }
      }
      leaves <- lapply(fitted$baselines(thetas), function(baseline) {
        baseline$logs <- baseline$logs + c(linear[["intercept"]] %||% 0)
        baseline
      })
      alphas <- Map(
        function(association, by) {
          mapped(by, (association$scale %||% 1) * at(association$alpha))
        },
        fitted$associations,
        maps$associations
      )
      list(
        name = name,
        baseline = translation$baselines(leaves, k),
        alphas = unname(alphas),
        coefficients = linear[names(linear) != "intercept"]
      )
    },
    names(translation$events),
    translation$events,
    seq_along(translation$events)
  )
  both_sides <- kronecker(translation$effects, translation$effects)
  list(
    markers = unname(markers),
    events = unname(events),
    covariance = at(c(fitted$covariance)) %*% t(both_sides),
    features = lapply(unname(fitted$associations), function(association) {
      c(marker = names[[association$marker]], association$feature)
    })
  )
}
