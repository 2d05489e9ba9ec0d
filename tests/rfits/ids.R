# A fit whose ids are in no order, with its data: Rscript ids.R PACKAGE KIND [misordered]
arguments <- commandArgs(TRUE)
suppressMessages(
  for (name in c("survival", "nlme", arguments[1])) {
    library(name, character.only = TRUE)
  }
)
set.seed(1)

number <- sample(40)
ids <- switch(
  arguments[2],
  number = number * 1e5,
  text = sprintf("%03d", number),
  factor = factor(paste("p", number), paste("p", 50:1))
)
visits <- with(
  subset(pbcseq, id <= 40),
  data.frame(
    patient = ids[id],
    time = day / 365.25,
    log_bili = log(bili),
    age,
    years = futime / 365.25,
    death = as.integer(status == 2)
  )
)
patients <- visits[!duplicated(visits$patient), ]
if (length(arguments) > 2) {
  patients <- patients[order(patients$patient), ]
}

cox <- function() coxph(Surv(years, death) ~ age, patients, x = TRUE)
line <- function() lme(log_bili ~ time, visits, ~ time | patient)
fit <- suppressWarnings(switch(
  arguments[1],
  JM = jointModel(line(), cox(), "time", iter.EM = 3, GHk = 3),
  JMbayes2 = jm(cox(), line(), "time", data_Surv = patients, n_chains = 1L, n_iter = 700L),
  rstanarm = stan_jm(
    log_bili ~ time + (time | patient),
    visits,
    Surv(years, death) ~ age,
    patients,
    "time",
    chains = 1,
    iter = 60,
    seed = 1,
    refresh = 0,
    max_treedepth = 6
  )
))

saveRDS(fit, "fit.rds")
saveRDS(patients, "patients.rds")
saveRDS(patients[40:1, ], "reversed.rds")
options(scipen = 99)
write.csv(visits, "visits.csv", row.names = FALSE)
