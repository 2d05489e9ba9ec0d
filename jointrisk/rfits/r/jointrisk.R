# jointrisk from an R session:
#
#   source(system2("jointrisk", c("import", "--r-script"), stdout = TRUE))
#   jointrisk_import(fit, "model.json")
#   jointrisk_peer(fit, "check", landmark = 5, horizon = c(1, 2, 5))
#
# Each runs the command of that name, so the files are the same and are checked in the same way.
# Further arguments are its options; `data` and `survival_data` are data frames. The session's
# packages, contrasts, functions and short vectors go with the fit, in case its formulas use them.

jointrisk_import <- function(fit, output, ...) jointrisk_run("import", fit, output = output, ...)

jointrisk_peer <- function(fit, output, ...) jointrisk_run("peer", fit, output = output, ...)

jointrisk_run <- function(name, fit, ..., command = getOption("jointrisk.command", "jointrisk")) {
  if (!nzchar(Sys.which(command))) {
    stop(
      "cannot find the command jointrisk; set options(jointrisk.command = \"its path\")",
      call. = FALSE
    )
  }
  folder <- tempfile()
  dir.create(folder, mode = "0700")
  on.exit(unlink(folder, recursive = TRUE))
  path <- function(file) file.path(folder, file)
  is_small <- function(object) is.function(object) || is.atomic(object) && length(object) <= 200
  session <- list(
    fit = fit,
    packages = .packages(),
    contrasts = getOption("contrasts"),
    objects = Filter(is_small, as.list(globalenv()))
  )
  saveRDS(structure(session, class = "jointrisk_session"), path("fit"), compress = FALSE)

  options <- list(...)
  if (is.data.frame(options[["survival_data"]])) {
    saveRDS(options[["survival_data"]], path("survival_data"))
    options[["survival_data"]] <- path("survival_data")
  }
  # No more digits than are needed, or the id 1.1 would become 1.1000000000000001.
  in_full <- function(value) {
    if (!is.numeric(value)) {
      return(value)
    }
    value <- as.double(value)
    is_short <- value != round(value) &
      value == suppressWarnings(as.double(sprintf("%.15g", value)))
    ifelse(is.na(value), NA, sprintf(ifelse(is_short %in% TRUE, "%.15g", "%.17g"), value))
  }
  if (is.data.frame(options[["data"]])) {
    write.csv(
      list2DF(lapply(options[["data"]], in_full)),
      path("data"),
      row.names = FALSE,
      fileEncoding = "UTF-8"
    )
    options[["data"]] <- path("data")
  }
  values <- vapply(
    options,
    function(value) {
      paste(if (is.character(value)) path.expand(value) else in_full(value), collapse = ",")
    },
    ""
  )
  arguments <- c(name, path("fit"), sprintf("--%s=%s", gsub("_", "-", names(options)), values))

  # The command must start this R, with these libraries.
  before <- Sys.getenv(c("PATH", "R_LIBS"))
  on.exit(do.call(Sys.setenv, as.list(before)), add = TRUE)
  joined <- function(paths) paste(paths, collapse = .Platform$path.sep)
  Sys.setenv(PATH = joined(c(R.home("bin"), before[["PATH"]])), R_LIBS = joined(.libPaths()))
  said <- suppressWarnings(system2(command, shQuote(arguments), stdout = TRUE, stderr = TRUE))
  status <- attr(said, "status")
  said <- paste(gsub(path(""), "", said, fixed = TRUE), collapse = "\n")
  if (!is.null(status)) {
    stop(said, call. = FALSE)
  }
  message(said)
  invisible(options[["output"]])
}
