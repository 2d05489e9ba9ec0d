# Answers jointrisk's questions as JSON lines. In this folder:
#   jointrisk live --allow-unsupported -- Rscript live.R
source("model.R")

# Enough of JSON for the questions. With jsonlite: fromJSON(line, simplifyVector = FALSE).
from_json <- function(line) {
  tokens <- regmatches(line, gregexpr('"[^"]*"|[][{}]|[^][{}:," ]+', line, perl = TRUE))[[1]]
  at <- 0
  value <- function() {
    token <- tokens[at <<- at + 1]
    if (startsWith(token, '"')) return(substr(token, 2, nchar(token) - 1))
    if (token == "null") return(NULL)
    if (token != "[" && token != "{") return(as.numeric(token))
    items <- list()
    while (tokens[at + 1] != "]" && tokens[at + 1] != "}") {
      key <- if (token == "{") value() else length(items) + 1
      items[key] <- list(value())
    }
    at <<- at + 1
    items
  }
  value()
}

input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1))) {
  question <- from_json(line)
  greeting <- !is.null(question$protocol)
  texts <- if (greeting) supports else sprintf("%.17g", answer(question))
  cat(sprintf('{"id": %d, "%s": [%s]}\n', question$id, if (greeting) "supports" else "answer",
              toString(dQuote(texts, FALSE))))
  flush(stdout())
}
