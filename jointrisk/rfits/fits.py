"""A saved fit, and the two things that R is asked about it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jointrisk.rfits.calling import FilePath, call_r, existing
from jointrisk.rfits.description import Description, Prepared
from jointrisk.rfits.patients import read_data, require_defined, require_measured
from jointrisk.tables import TableSource


@dataclass(frozen=True)
class SavedFit:
    path: FilePath
    survival_data: FilePath | None
    seed: int

    @property
    def name(self) -> str:
        return os.fspath(self.path)

    def described(self, draws: int) -> Description:
        return Description.model_validate(self._asked({"mode": "describe", "draws": draws}))

    def prepared(
        self, description: Description, data: TableSource | None, request: Mapping[str, object]
    ) -> Prepared:
        """Return the patients, which are the fit's own without `data`, and any risks asked for."""
        if data is None:
            return Prepared.model_validate(self._asked(request))
        table, numbers = read_data(description, data)
        with TemporaryDirectory(prefix="jointrisk-") as folder:
            numbers.to_csv(path := Path(folder, "data.csv"), index=False)
            answer = self._asked({**request, "data": path})
        # R knows the patients by number only.
        answer["patients"]["ids"] = table.ids(description.id)[1].tolist()
        prepared = Prepared.model_validate(answer)
        require_defined(description, prepared.patients, table.source)
        if request["mode"] != "table":
            require_measured(description, prepared.patients, table.source)
        return prepared

    def _asked(self, request: Mapping[str, object]) -> Any:
        survival_data = "" if self.survival_data is None else existing(self.survival_data)
        return call_r(self.path, {**request, "seed": self.seed, "survival_data": survival_data})
