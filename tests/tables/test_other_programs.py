"""Every kind of table, as R writes it and in the shapes of SAS, Stata and Excel."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from jointrisk import InputError, load_model
from jointrisk.tables import read_effects, read_patients, read_results
from tests.shell.support import MODEL, VISITS, contents, described

pytestmark = pytest.mark.usefixtures("folder")

IDS = np.array(["b", "a"], object)
CLEAN = {
    "patients": VISITS,
    "effects": "id,weight,b1,b2\na,1500,-0.5,0.125\na,0.001,1.25,1e-05\nb,1,0,0\n",
    "results": "id,landmark,horizon,risk\na,3,0.5,0.0123456\nb,3,0.5,1.5e-05\nb,3,2,NA\n",
}


def read(kind, path):
    if kind == "patients":
        return contents(read_patients(MODEL, path, 2.0))
    if kind == "effects":
        found = read_effects(MODEL, path)
        return found.ids.tolist(), found.weight.tolist(), found.effects.tolist()
    found = read_results(MODEL, [path], IDS)
    return repr([found.patient.tolist(), found.horizon.tolist(), found.risk.tolist()])


def as_sas(text):
    header, rows = text.replace("NA", ".").replace("e-0", "E-").split("\n", 1)
    return f"{header.upper()}\n{rows}"


def as_stata(text):
    return re.sub(r"\b0\.", ".", text).replace("NA", ".a").replace(",", "\t")


def as_excel(text):
    rows = f"Study 12,,\n,,\n{text}".replace("NA", "").replace("e-0", "E-0").replace(",", ", ")
    return "\ufeff" + f"{rows},,\n,,\n".replace("\n", ",\r\n")


def as_german_excel(text):
    return as_excel(text).replace(",", ";").replace(".", ",").replace("1500", "1.500,00")


@pytest.mark.parametrize("kind", CLEAN)
@pytest.mark.parametrize("shape", [as_sas, as_stata, as_excel, as_german_excel])
def test_a_table_in_another_programs_shape_reads_as_the_clean_one(kind, shape):
    Path("clean.csv").write_text(CLEAN[kind])
    Path("saved.csv").write_bytes(shape(CLEAN[kind]).encode())
    assert read(kind, "saved.csv") == read(kind, "clean.csv")


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_a_table_that_r_wrote_reads_as_the_clean_one():
    for kind, text in CLEAN.items():
        Path(kind).write_text(text)
    script = """for (kind in commandArgs(TRUE)) {
      table <- read.csv(kind, stringsAsFactors = TRUE)
      write.csv(table, paste0(kind, 1))
      write.csv2(table, paste0(kind, 2))
      write.csv2(table, paste0(kind, 3), row.names = FALSE, quote = FALSE, na = "")
      write.table(format(table), paste0(kind, 4), sep = "\\t", col.names = NA)
      write.table(table, paste0(kind, 5))
      write.table(table, paste0(kind, 6), row.names = FALSE, dec = ",")
      write.table(table, paste0(kind, 7), sep = "\\t")
      write.table(table, paste0(kind, "_shifted"), sep = ",", quote = FALSE)
    }"""
    Path("write.R").write_text(script)
    subprocess.run(["Rscript", "write.R", *CLEAN], check=True)
    for kind in CLEAN:
        for form in "1234567":
            assert read(kind, kind + form) == read(kind, kind)
        with pytest.raises(InputError, match="for row names"):
            read(kind, f"{kind}_shifted")


def test_an_accent_matches_however_each_file_encodes_it():
    model = load_model(described(covariates__sex__levels=["m", "féminin"]))
    Path("p.csv").write_text(VISITS.replace(",f", ",fe\u0301minin"), encoding="utf-8")
    assert contents(read_patients(model, "p.csv", 2.0))["sex"] == [[1], [0]]
    Path("r.csv").write_text("id,landmark,horizon,risk\nZoe\u0308,3,2,0.5", encoding="utf-8")
    assert read_results(MODEL, ["r.csv"], np.array(["Zoe", "Zoë"], object)).patient.tolist() == [1]


def test_zeros_that_another_program_dropped_from_an_id_are_named():
    Path("r.csv").write_text("id,landmark,horizon,risk\n7,3,2,0.5")
    with pytest.raises(InputError, match="'7' is not in the patient table; it has '007'"):
        read_results(MODEL, ["r.csv"], np.array(["007"], object))
