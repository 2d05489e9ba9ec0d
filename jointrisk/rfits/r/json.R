# The answer as JSON, without a package for it.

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
