# What Python needs to write a model file and to check it. `description.py` has the layout.
#
# A reader (jm.R, jmbayes2.R, stan_jm.R) turns a fit into a list. In it, `theta` is a vector of
# parameters and `thetas` a matrix with one in each row. A design is its `terms`, the `matrix` that
# the fit stored, and the `data` and `patient` of its rows.
#
#   time, id, ids, follow_up   the names of two variables; each patient's label and last time
#   estimate, draws(count)     theta; thetas from all of its distribution
#   default_draws()            thetas as the package's own prediction takes them
#   markers                    response, family, designs `fixed` and `random`, `beta` and `sigma`
#   covariance                 D, like `beta`, `sigma` and `alpha` as positions in theta
#   linear                     designs in the log hazard, with `coefficients(thetas)`
#   associations               designs that multiply a `feature` of a `marker`, with `alpha`
#   strata, causes             a design with each row's stratum `index`; see competing_causes()
#   baselines(thetas)          one for each stratum, with the `logs` that a constant adds to
#   log_hazards, log_density   (theta, patients, b), computed by the package
#   predictor(cohort, ...)     see predict.R

PROBED_PATIENTS <- 24
DEFAULT_DRAWS <- 200

# With a weight of exp(HEAVY) on one node, a log likelihood is that node's hazard to every digit.
HEAVY <- 150

refuse_start_stop <- function() {
  refuse(
    "has start-stop survival data (delayed entry, covariates that change over time or several ",
    "states), which a model file cannot express"
  )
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

# The fit in the model file's terms, for any parameters.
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
  at <- function(positions) thetas[, positions, drop = FALSE]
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

# Some of each level of each category, the shortest and longest follow-up, and others in between.
probed_patients <- function(fitted, columns) {
  usable <- which(rowSums(is.na(columns$subjects)) == 0)
  usable <- usable[order(fitted$follow_up[usable])]
  levelled <- columns$subjects[
    usable,
    names(columns$subjects) %in% columns$categories,
    drop = FALSE
  ]
  firsts <- lapply(levelled, function(values) which(!duplicated(values)))
  sort(usable[unique(c(spread(length(usable), PROBED_PATIENTS), unlist(firsts)))])
}

# Parameters that each show one thing: the estimate, the estimate without the associations that
# are not plain values, and the same with each of those in turn.
probed_parameters <- function(fitted) {
  others <- Filter(function(each) each$feature$form != "value", fitted$associations)
  plain <- replace(fitted$estimate, unlist(lapply(others, `[[`, "alpha")), 0)
  alone <- lapply(others, function(each) replace(plain, each$alpha, fitted$estimate[each$alpha]))
  do.call(rbind, c(list(fitted$estimate, plain), unname(alone)))
}

probes_of <- function(fitted, translation, thetas, rows) {
  patients <- probed_patients(fitted, translation$columns)
  size <- nrow(fitted$covariance)
  root <- chol(matrix(fitted$estimate[c(fitted$covariance)], size))
  b <- matrix(rnorm(length(patients) * size), ncol = size) %*% root
  cohort <- fitted_cohort(fitted, translation$columns, patients)
  list(
    patients = table_of(fitted, translation$columns, cohort),
    effects = b %*% t(translation$effects),
    answers = lapply(rows, function(row) {
      theta <- thetas[row, ]
      hazards <- fitted$log_hazards(theta, patients, b)
      if (row == 1 && !all(is.finite(hazards$value))) {
        refuse(
          "gives hazards that overflow in ",
          fitted$package,
          " itself; it cannot have converged"
        )
      }
      list(
        row = row - 1,
        patient = match(hazards$patient, patients) - 1,
        time = hazards$time,
        event = if (is.null(fitted$causes)) 0 * hazards$time else hazards$stratum - 1,
        log_hazard = hazards$value,
        log_density_ratio = fitted$log_density(theta, patients, b) -
          fitted$log_density(theta, patients, 0 * b)
      )
    })
  )
}

describe <- function(fitted, draw_count) {
  default_draws <- fitted$default_draws()
  draws <- if (draw_count) fitted$draws(draw_count)
  if (!draw_count) {
    default_draws <- NULL
  }
  probed <- probed_parameters(fitted)
  thetas <- unname(rbind(probed, draws, default_draws))
  translation <- translation_of(fitted)
  columns <- translation$columns
  a_draw <- if (length(draws)) nrow(probed) + nrow(draws)
  inputs <- lapply(input_values(fitted, columns), function(values) {
    if (is.numeric(values)) list() else as.list(as.character(values))
  })
  c(
    parameters_of(fitted, translation, thetas),
    list(
      package = fitted$package,
      version = as.character(packageVersion(fitted$package)),
      r_version = as.character(getRversion()),
      time = fitted$time,
      id = fitted$id,
      follow_up = columns$follow_up,
      inputs = inputs,
      covariate_inputs = names(columns$subjects),
      notes = as.list(fitted$notes),
      covariates = lapply(columns$covariates, `[[`, "description"),
      expressions = lapply(columns$covariates, `[[`, "key"),
      bases = lapply(columns$bases, `[[`, "description"),
      draws = nrow(probed) + seq_len(NROW(draws)) - 1,
      default_draws = nrow(probed) + NROW(draws) + seq_len(NROW(default_draws)) - 1,
      default_draws_are_fixed = isTRUE(fitted$default_draws_are_fixed),
      probes = probes_of(fitted, translation, thetas, c(seq_len(nrow(probed)), a_draw))
    )
  )
}
