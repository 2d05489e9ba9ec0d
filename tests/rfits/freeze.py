"""Freeze what R says of some fits: python -m tests.rfits.freeze FOLDER, after fits.R filled it."""

import json
import sys
from pathlib import Path

from jointrisk.rfits.calling import call_r
from tests.rfits.support import FROZEN, PREDICTED

NAMES = """
    pbc_jm_weibull jm_competing jm_strata jm_integral jm_aids_piecewise_lag jm_wrong_derivative
    jmbayes2_three_families jmbayes2_competing jmbayes2_strata jmbayes2_window jmbayes2_delta
    jmbayes2_delta_rate jmbayes2_backward jmbayes2_backward_short jmbayes2_contrasts
    stan_two_markers
"""
KEPT = 4


def shortened(description):
    """Keep a few of the probed patients, and two of the default draws."""

    def own(columns):
        kept = [patient < KEPT for patient in columns["patient"]]
        return {
            name: [cell for cell, keep in zip(cells, kept, strict=True) if keep]
            for name, cells in columns.items()
            if name not in ("row", "log_density_ratio")
        }

    def first_rows(node, count):
        if isinstance(node, dict):
            return {key: first_rows(value, count) for key, value in node.items()}
        if not isinstance(node, list):
            return node
        is_parameter = len(node) == len(description["covariance"])
        return node[:count] if is_parameter else [first_rows(each, count) for each in node]

    probes = description["probes"]
    patients = probes["patients"]
    patients["ids"], probes["effects"] = patients["ids"][:KEPT], probes["effects"][:KEPT]
    patients["covariates"] = {name: cells[:KEPT] for name, cells in patients["covariates"].items()}
    patients["visits"] = list(map(own, patients["visits"]))
    for answer in probes["answers"]:
        answer |= own(answer) | {"log_density_ratio": answer["log_density_ratio"][:KEPT]}
    draws = description["default_draws"][:2]
    parameters = {key: description[key] for key in ("markers", "events", "covariance")}
    return description | first_rows(parameters, draws[-1] + 1) | {"default_draws": draws}


def main(folder):
    def save(name, content):
        (FROZEN / f"{name}.json").write_text(json.dumps(content, separators=(",", ":")) + "\n")

    for name in NAMES.split():
        request = {"mode": "describe", "draws": 3, "seed": 1}
        save(name, shortened(call_r(folder / f"{name}.rds", request)))
    for name, request in PREDICTED.items():
        ids = {"survival_data": folder / "pbc_jm_patients.rds", "id_column": "id"}
        answer = call_r(folder / f"{name}.rds", {**request, **ids, "seed": 1})
        save(f"{name}.predicted", answer | {"cpu_seconds": 0})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
