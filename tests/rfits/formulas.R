# Translates formulas with base R alone, and prints JSON: Rscript formulas.R SCRIPTS
scripts <- list.files(commandArgs(TRUE), "[.]R$", full.names = TRUE, recursive = TRUE)
for (file in scripts[basename(scripts) != "main.R"]) source(file)
library(splines)
set.seed(1)

people <- function(count) {
  data.frame(
    age = runif(count, 30, 80), stage = rep_len(1:3, count), tall = runif(count) < 0.5,
    arm = factor(sample(rep_len(c("a", "b\"\\", "\u00e9"), count))),
    grade = ordered(sample(rep_len(c("low", "mid", "high"), count)), c("low", "mid", "high"))
  )
}
patient <- rep(1:60, each = 4)
data <- cbind(people(60)[patient, ], year = runif(240, 0, 10), y = 0, drifting = rnorm(240))
data$twin <- data$arm
data$arm_sum <- C(data$arm, sum)
new <- cbind(data[sample(240, 12), names(data) != "year"], year = c(0, 2, runif(10, 0, 30)))
new$age <- runif(12, 0, 120)

# A marker with this formula, and R's own trajectory for new patients at later times.
translated <- function(formula) {
  terms <- terms(model.frame(formula, data))
  matrix <- model.matrix(terms, data)
  design <- list(terms = terms_of(terms), data = data, patient = patient, matrix = matrix)
  marker <- list(response = response_of(y ~ 1), fixed = design)
  columns <- new_columns(list(time = "year", follow_up = rep(10, 60), markers = list(marker)))
  beta <- rnorm(ncol(matrix))
  fixed <- lapply(mapped(design_maps(design, columns), rbind(beta)), c)
  own <- suppressWarnings(model.matrix(terms, rbind(new, data[names(new)])))[1:12, ]
  list(
    fixed = fixed, covariates = lapply(columns$covariates, `[[`, "description"),
    bases = lapply(columns$bases, `[[`, "description"), time = new$year, expected = c(own %*% beta),
    table = lapply(columns$covariates, function(covariate) as.vector(covariate$value(new)))
  )
}

formulas <- readLines("stdin")
cat(json(lapply(setNames(nm = formulas), function(text) {
  tryCatch(translated(as.formula(text)), refusal = function(refusal) refusal$message)
})))
