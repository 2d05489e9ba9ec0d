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

json_text <- function(text) {
  recoded <- Encoding(text) == "latin1" | !validUTF8(text)
  text[recoded] <- iconv(text[recoded], "latin1", "UTF-8")
  vapply(text, USE.NAMES = FALSE, FUN.VALUE = "", function(one) {
    codes <- utf8ToInt(one)
    plain <- codes > 31 & codes < 127 & !codes %in% c(34, 92) | codes > 65535
    parts <- ifelse(plain, intToUtf8(codes, TRUE), sprintf("\\u%04x", codes))
    paste0('"', paste(parts, collapse = ""), '"')
  })
}

# A named list is an object, a matrix a list of rows, and a vector of one a bare value.
json <- function(value) {
  joined <- function(parts, ends = c("[", "]")) {
    paste0(ends[1], paste(parts, collapse = ","), ends[2])
  }
  if (is.list(value)) {
    if (is.null(names(value))) {
      return(joined(vapply(value, json, "")))
    }
    value <- Filter(Negate(is.null), as.list(value))
    pairs <- sprintf("%s:%s", json_text(as.character(names(value))), vapply(value, json, ""))
    return(joined(pairs, c("{", "}")))
  }
  cells <- if (is.numeric(value)) {
    ifelse(is.finite(value), sprintf("%.17g", as.double(value)), "NaN")
  } else if (is.logical(value)) {
    tolower(value)
  } else {
    json_text(as.character(value))
  }
  if (is.matrix(value)) {
    joined(vapply(seq_len(nrow(value)), function(row) joined(cells[row, ]), ""))
  } else if (length(value) == 1) {
    unname(cells)
  } else {
    joined(cells)
  }
}

no_names <- setNames(list(), character())
