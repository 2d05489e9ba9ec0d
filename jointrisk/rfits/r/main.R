# What Python runs. The request comes in environment variables, so that nothing of the user's is
# ever parsed as code or as an option of R. The answer is a JSON file.

# Names are looked up in R's own packages first, so that a function of the user's session, such as
# a `sample` or a `t`, cannot take the place of one that these scripts call.
local(envir = new.env(parent = asNamespace("stats")), {
  setting <- function(name) Sys.getenv(paste0("JOINTRISK_", toupper(name)))
  files <- list.files(setting("scripts"), "[.]R$", recursive = TRUE)
  for (file in setdiff(files, c("main.R", "jointrisk.R"))) {
    sys.source(file.path(setting("scripts"), file), environment(), keep.source = FALSE)
  }

  saved_object <- function(path) {
    tryCatch(suppressWarnings(readRDS(path)), error = function(error) {
      refuse("is not a file that saveRDS() wrote, or is cut short (", conditionMessage(error), ")")
    })
  }

  attach_package <- function(package) {
    if (!requireNamespace(package, quietly = TRUE)) {
      refuse("needs the R package ", package, '; in R, run install.packages("', package, '")')
    }
    library(package, character.only = TRUE)
  }

  read_fit <- function() {
    fit <- saved_object(setting("fit"))
    if (inherits(fit, "jointrisk_session")) {
      for (package in rev(fit$packages)) {
        attach_package(package)
      }
      list2env(fit$objects, globalenv())
      options(contrasts = fit$contrasts)
      fit <- fit$fit
    }
    readers <- list(
      jointModel = list("JM", read_jm),
      jm = list("JMbayes2", read_jmbayes2),
      stanjm = list("rstanarm", read_stan_jm)
    )
    reader <- readers[[class(fit)[1]]]
    if (is.null(reader)) {
      refuse(
        "holds an object of class ",
        quoted(class(fit)[1]),
        ", not a fit of JM::jointModel, ",
        "JMbayes2::jm or rstanarm::stan_jm"
      )
    }
    for (package in c(reader[[1]], "splines", "survival")) {
      attach_package(package)
    }
    path <- setting("survival_data")
    survival_data <- if (nzchar(path)) {
      tryCatch(as.data.frame(saved_object(path)), error = function(error) {
        refuse("--survival-data should be a data frame that saveRDS() wrote")
      })
    }
    reader[[2]](fit, survival_data)
  }

  answer <- function() {
    fitted <- read_fit()
    numbers <- function(name) as.numeric(strsplit(setting(name), ",")[[1]])
    set.seed(numbers("seed"), "Mersenne-Twister", "Inversion", "Rejection")
    if (setting("mode") == "describe") {
      return(describe(fitted, numbers("draws")))
    }
    request <- sapply(
      c("landmark", "horizons", "patients", "runs", "samples"),
      numbers,
      simplify = FALSE
    )
    prepare(fitted, c(request, as.list(sapply(c("mode", "data", "id_column"), setting))))
  }

  text <- tryCatch(
    json(suppressWarnings(answer())),
    refusal = function(refusal) json(list(refusal = refusal$message)),
    error = function(error) {
      json(list(
        refusal = paste0("R stopped in ", function_of(error$call), "(): ", conditionMessage(error))
      ))
    }
  )
  writeLines(text, setting("answer"), useBytes = TRUE)
})
