# What Python needs to write a model file and to check it. `description.py` has the layout.

describe <- function(fitted, draw_count) {
  # The first use of the seed, as in prepare().
  default_draws <- fitted$default_draws()
  draws <- if (draw_count) fitted$draws(draw_count)
  if (!draw_count) {
    default_draws <- NULL
  }
  probed <- probed_parameters(fitted)
  thetas <- unname(rbind(probed, draws, default_draws))
  translation <- translation_of(fitted)
  columns <- translation$columns
  a_draw <- if (length(draws)) nrow(probed) + nrow(draws)
  inputs <- lapply(input_values(fitted, columns), function(values) {
    if (is.numeric(values)) list() else as.list(as.character(values))
  })
  c(
    parameters_of(fitted, translation, thetas),
    list(
      package = fitted$package,
      version = as.character(packageVersion(fitted$package)),
      r_version = as.character(getRversion()),
      time = fitted$time,
      id = fitted$id,
      follow_up = columns$follow_up,
      inputs = inputs,
      covariate_inputs = names(columns$subjects),
      notes = as.list(fitted$notes),
      covariates = lapply(columns$covariates, `[[`, "description"),
      expressions = lapply(columns$covariates, `[[`, "key"),
      bases = lapply(columns$bases, `[[`, "description"),
      draws = nrow(probed) + seq_len(NROW(draws)) - 1,
      default_draws = nrow(probed) + NROW(draws) + seq_len(NROW(default_draws)) - 1,
      default_draws_are_fixed = isTRUE(fitted$default_draws_are_fixed),
      probes = probes_of(fitted, translation, thetas, c(seq_len(nrow(probed)), a_draw))
    )
  )
}
