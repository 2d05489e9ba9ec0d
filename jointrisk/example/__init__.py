"""A model of primary biliary cholangitis and a few of the patients that it was fitted to."""

from pathlib import Path

MODEL = Path(__file__).with_name("model.toml")
PATIENTS = Path(__file__).with_name("patients.csv")
FILES = (MODEL, PATIENTS)

CREDIT = (
    "data from the Mayo Clinic trial in primary biliary cholangitis (pbcseq in R's survival "
    "package; Murtaugh and others, 1994); not for clinical use"
)
