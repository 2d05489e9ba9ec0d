"""Users' tables, from files or data frames, checked and put in the form that the engines take."""

from jointrisk.tables.effects import EffectTable, read_effects
from jointrisk.tables.layout import Layout
from jointrisk.tables.patients import read_covariates, read_patients
from jointrisk.tables.reading import read_table
from jointrisk.tables.results import Results, read_results
from jointrisk.tables.source import TableFile, TableSource, as_table_file, is_table
from jointrisk.tables.table import Table

__all__ = [
    "EffectTable",
    "Layout",
    "Results",
    "Table",
    "TableFile",
    "TableSource",
    "as_table_file",
    "is_table",
    "read_covariates",
    "read_effects",
    "read_patients",
    "read_results",
    "read_table",
]
