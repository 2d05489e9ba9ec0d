# JM keeps the survival model's design matrix, but not the data that it was made from.

REFERENCE_LEVEL <- "(reference)"

# Returns those data, the survival model's terms to match, and notes on what is not known.
jm_survival_data <- function(fit, given) {
  terms <- fit$termsT
  rows <- length(fit$x$idT)
  data <- fit$data.id[setdiff(names(fit$data.id), c(fit$timeVar, all.vars(fit$termsYx[[2]])))]
  if (identical(nrow(fit$interFact$data), rows)) {
    data[names(fit$interFact$data)] <- fit$interFact$data
  }
  if (!is.null(given)) {
    if (nrow(given) != rows) {
      refuse(
        "was made from ",
        rows,
        " rows of survival data, but --survival-data has ",
        nrow(given)
      )
    }
    data[names(given)] <- given
  }
  W <- fit$x[["W"]]
  notes <- NULL
  stratifying <- strata_of(terms_of(terms))
  if (
    length(stratifying) == 1 &&
      is.name(stratifying[[1]]$call) &&
      is.null(data[[stratifying[[1]]$label]])
  ) {
    stratum <- jm_stratum(fit)
    levels(stratum) <- sub(paste0(stratifying[[1]]$label, "="), "", levels(stratum), fixed = TRUE)
    data[[stratifying[[1]]$label]] <- stratum
  }
  for (variable in variables_of(terms_of(terms))) {
    unknown <- setdiff(all.vars(variable$call), names(data))
    if (
      !length(unknown) ||
        length(unknown) < length(all.vars(variable$call)) ||
        variable$label %in% names(data)
    ) {
      next
    }
    data[[variable$label]] <- column_from_design(variable, W, attr(terms, "dataClasses"))
    position <- match(variable$label, vapply(as.list(attr(terms, "variables")), as_text, ""))
    attr(terms, "predvars")[[position]] <- as.name(variable$label)
    if (is.factor(data[[variable$label]])) {
      notes <- c(
        notes,
        paste0(
          "JM does not keep the name of the first level of ",
          quoted(variable$label),
          ", so it is ",
          "called ",
          quoted(REFERENCE_LEVEL),
          "; --survival-data supplies the name"
        )
      )
    }
  }
  if (length(setdiff(jm_interacting(fit), names(data)))) {
    need_survival_data(jm_interacting(fit))
  }
  list(data = data, terms = terms, notes = notes)
}

need_survival_data <- function(labels) {
  refuse(
    "does not hold the values of ",
    quoted(labels),
    "; give the data frame of its coxph() or ",
    "survreg() call as --survival-data"
  )
}

column_from_design <- function(variable, W, classes) {
  label <- variable$label
  class <- classes[label]
  if (class %in% "numeric" && label %in% colnames(W) && !variable$is_learnt) {
    return(unname(W[, label]))
  }
  if (class %in% "logical" && paste0(label, TRUE) %in% colnames(W)) {
    return(W[, paste0(label, TRUE)] == 1)
  }
  longer <- names(classes)[startsWith(names(classes), label) & names(classes) != label]
  own <- Filter(
    function(name) {
      startsWith(name, label) && !any(startsWith(name, longer)) && !grepl(":", name, fixed = TRUE)
    },
    colnames(W)
  )
  dummies <- W[, own, drop = FALSE]
  levels <- substring(own, nchar(label) + 1)
  # Contrasts without names number their columns, which would pass for levels.
  is_named <- length(own) && !identical(levels, as.character(seq_along(own)))
  if (
    !class %in% c("factor", "character") ||
      !is_named ||
      !all(dummies %in% 0:1) ||
      any(rowSums(dummies) > 1)
  ) {
    need_survival_data(label)
  }
  factor(c(dummies %*% seq_along(own)), c(0, seq_along(own)), c(REFERENCE_LEVEL, levels))
}
