# What every other file uses. All of them need base R alone.

`%||%` <- function(given, otherwise) if (is.null(given)) otherwise else given

refuse <- function(...) {
  stop(structure(class = c("refusal", "error", "condition"), list(message = paste0(...))))
}

quoted <- function(text) paste0("'", text, "'", collapse = ", ")

as_text <- function(call) {
  if (is.name(call)) as.character(call) else paste(trimws(deparse(call, 500L)), collapse = " ")
}

# A copy of a package's function that finds these in place of its own helpers and variables.
with_replaced <- function(fun, ...) {
  environment(fun) <- list2env(list(...), parent = environment(fun))
  fun
}

# Rows spread evenly from the first to the last.
spread <- function(total, count) round(seq(1, total, length.out = min(count, total)))

columns_at <- function(matrix, positions) matrix[, positions, drop = FALSE]

no_names <- setNames(list(), character())
