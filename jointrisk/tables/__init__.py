"""Users' tables, from files or data frames, checked and put in the form that the engines take."""

from jointrisk.tables.effects import EffectTable, read_effects
from jointrisk.tables.patients import read_covariates, read_patients
from jointrisk.tables.reading import TableSource, is_table, read_table
from jointrisk.tables.results import Results, read_results
from jointrisk.tables.table import Layout, Table

__all__ = [
    "EffectTable",
    "Layout",
    "Results",
    "Table",
    "TableSource",
    "is_table",
    "read_covariates",
    "read_effects",
    "read_patients",
    "read_results",
    "read_table",
]
