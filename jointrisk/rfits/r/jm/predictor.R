# JM's survfitJM, with our draws of the parameters in place of its own.

jm_predictor <- function(fit, layout, cohort, landmark, times) {
  if (length(both <- intersect(all.vars(fit$termsYx[[2]]), names(cohort$subjects)))) {
    refuse("has ", quoted(both), " as the marker and as a covariate, which JM cannot predict with")
  }
  data <- with_placeholders(long_data(cohort, 1, ".patient"), all.vars(fit$termsT[[2]]), 1)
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
