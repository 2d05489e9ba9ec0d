# A package's own predictions, in independent runs.
#
# A reader's `predictor(cohort, landmark, times)` returns a function of `thetas` that takes one
# step of the package's sampler for each row and returns the risks as (row, question), the time
# varying fastest, then the event, then the patient. Without `thetas` it returns the package's
# plug-in risks.

# With fixed parameters the start of each chain is left out, so that it cannot bias the mean.
BURN_IN <- 20

# The packages rebuild their designs with the session's contrasts, which a saved fit does not hold.
restore_contrasts <- function(fitted) {
  designs <- c(lapply(fitted$markers, `[[`, "fixed"), fitted$linear[1])
  agrees <- function(design) {
    if (!length(design$matrix)) {
      return(TRUE)
    }
    rebuilt <- model.matrix(design$formula, model.frame(design$formula, design$data))
    names <- colnames(design$matrix)
    all(names %in% colnames(rebuilt)) &&
      isTRUE(all.equal(c(rebuilt[, names]), c(design$matrix), check.attributes = FALSE))
  }
  kinds <- paste0("contr.", c("treatment", "poly", "sum", "helmert", "SAS"))
  tried <- rbind(unname(getOption("contrasts")), as.matrix(expand.grid(kinds, kinds)))
  for (k in seq_len(nrow(tried))) {
    options(contrasts = c(unordered = tried[[k, 1]], ordered = tried[[k, 2]]))
    if (all(vapply(designs, agrees, NA))) return()
  }
  refuse(
    "has contrasts that ",
    fitted$package,
    " would not rebuild for new patients here; ",
    "call jointrisk_peer() in the R session that made the fit (see --r-script)"
  )
}

# factor() and strata() forget the levels that new patients lack, and the packages then fail. So
# stand-ins with those levels, and the first patient's visits, come last; their risks are dropped.
with_every_level <- function(cohort, columns) {
  known <- columns$subjects[has_covariates(columns$subjects), , drop = FALSE]
  for (name in columns$recoded) {
    for (row in which(!duplicated(known[[name]]) & !known[[name]] %in% cohort$subjects[[name]])) {
      cohort$subjects <- rbind(cohort$subjects, known[row, , drop = FALSE])
      cohort$visits <- lapply(cohort$visits, function(visits) {
        rbind(visits, replace(visits[visits$.patient == 1, ], ".patient", nrow(cohort$subjects)))
      })
    }
  }
  cohort
}

package_risks <- function(fitted, columns, cohort, default_draws, request) {
  restore_contrasts(fitted)
  questions <- nrow(cohort$subjects) * max(NROW(fitted$causes), 1) * length(request$horizons)
  cohort <- with_every_level(cohort, columns)
  predict <- fitted$predictor(cohort, request$landmark, request$landmark + request$horizons)
  one_run <- switch(
    request$mode,
    "plug-in" = function() c(predict()),
    fixed = function() {
      thetas <- rbind(fitted$estimate)[rep(1, BURN_IN + request$samples), ]
      colMeans(predict(thetas)[-seq_len(BURN_IN), , drop = FALSE])
    },
    defaults = function() {
      rows <- seq_len(nrow(default_draws))
      if (!isTRUE(fitted$default_draws_are_fixed)) {
        rows <- sample(rows)
      }
      apply(predict(default_draws[rows, ]), 2, fitted$default_summary %||% mean)
    }
  )
  # JM deletes the generator's state when it has simulated, so the seeds are drawn first.
  seeds <- sample.int(.Machine$integer.max, request$runs)
  do.call(
    rbind,
    lapply(seeds, function(seed) {
      set.seed(seed)
      unname(one_run())[seq_len(questions)]
    })
  )
}

# If not, Python says what is wrong, with the user's own ids.
is_complete <- function(table, columns) {
  measured <- vapply(table$visits, FUN.VALUE = NA, function(visits) {
    all(is.finite(visits$value)) && length(unique(visits$patient)) == length(table$ids)
  })
  known <- Map(
    function(values, covariate) {
      if (is.numeric(values)) is.finite(values) else values %in% covariate$description$levels
    },
    table$covariates,
    columns$covariates
  )
  all(measured, unlist(known))
}

prepare <- function(fitted, request) {
  if (request$mode != "table" && length(fitted$cannot_predict)) {
    refuse(fitted$cannot_predict)
  }
  # The first use of the seed, as in describe(), so that these are the draws that Python has.
  default_draws <- fitted$default_draws()
  columns <- translation_of(fitted)$columns
  cohort <- if (nzchar(request$data)) {
    given_cohort(fitted, columns, request$data)
  } else {
    own_cohort(fitted, columns, request)
  }
  cohort <- up_to(cohort, fitted$time, request$landmark)
  answer <- list(patients = table_of(fitted, columns, cohort))
  if (request$mode == "table" || !is_complete(answer$patients, columns)) {
    return(answer)
  }
  spent <- system.time(
    answer$risks <- package_risks(fitted, columns, cohort, default_draws, request)
  )
  c(answer, cpu_seconds = spent[[1]] + spent[[2]])
}
