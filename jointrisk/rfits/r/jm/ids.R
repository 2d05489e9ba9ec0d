# JM keeps no ids. It pairs the n-th patient of the visits with the n-th of the survival data.

# The ids in the user's survival data, once these are seen to be the fit's rows in the fit's order.
jm_ids <- function(fit, survival_data, column) {
  or_data <- ", or give the patients' visits as --data"
  if (is.null(survival_data)) {
    refuse(
      "does not hold its patients' ids, as JM keeps none; give the data frame of its coxph() ",
      "call as --survival-data",
      or_data
    )
  }
  if (!column %in% names(survival_data)) {
    refuse(
      "--survival-data has no column ",
      quoted(column),
      "; name the one with the patients' ids with --id-column",
      or_data
    )
  }
  outcome <- value_of(response_of(fit$termsT), survival_data)
  # coxph() merges times that differ by little more than rounding.
  differs <- abs(log(outcome[, 1]) - fit$y$logT) > 1e-6 | outcome[, 2] != fit$y$d
  if (length(row <- which(is.na(differs) | differs))) {
    refuse(
      "has another outcome in row ",
      row[1],
      " than --survival-data has; give the rows in the order in which coxph() had them",
      or_data
    )
  }
  if (length(doubt <- jm_doubt_about_order(fit))) {
    refuse("cannot be given its patients' ids: ", doubt, or_data)
  }
  survival_data[[column]][!duplicated(fit$x$idT)]
}

jm_doubt_about_order <- function(fit) {
  late <- unique(fit$id[fit$times > jm_follow_up(fit)[fit$id] * (1 + 1e-6)])
  if (length(late)) {
    paste(
      "visits come after the end of follow-up for",
      length(late),
      "of the patients, so the visits and the survival data, which JM pairs by position, may list",
      "them in different orders; if so, sort both by id and fit again"
    )
  }
}
