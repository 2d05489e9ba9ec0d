# Answers the vectors from their CSV files. In this folder:
#   jointrisk vectors
#   Rscript answers.R
#   jointrisk score answers.csv --allow-unsupported
source("model.R")

read <- function(name) {
  read.csv(file.path("jointrisk-vectors", name), colClasses = "character", na.strings = "")
}
vectors <- read("vectors.csv")
models <- read("models.csv")
patients <- read("patients.csv")

as_list <- function(row) lapply(row[, !is.na(row)], type.convert, as.is = TRUE)

# Turns keys such as events.1.baseline.rate into nested lists.
nested <- function(keys, values) {
  if (identical(keys, "")) return(type.convert(values, as.is = TRUE))
  heads <- sub("[.].*", "", keys)
  sapply(unique(heads), simplify = FALSE, function(head) {
    nested(sub("^[^.]*[.]?", "", keys[heads == head]), values[heads == head])
  })
}

answer_to <- function(vector) {
  if (!all(strsplit(vector$features, " ")[[1]] %in% supports)) return("unsupported")
  q <- as_list(vector)
  model <- models[models$model == vector$model, ]
  q$model <- nested(model$key, model$value)
  q$patients <- lapply(which(patients$patients == vector$patients),
                       function(row) as_list(patients[row, ]))
  q$effects <- q[grep("^b[0-9]+$", names(q))]
  sprintf("%.17g", answer(q))
}

answers <- vapply(seq_len(nrow(vectors)), function(row) answer_to(vectors[row, ]), "")
write.csv(data.frame(id = vectors$id, answer = answers), "answers.csv", row.names = FALSE)
