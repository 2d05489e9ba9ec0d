"""A cohort of any size."""

import numpy as np
import pandas as pd


def registry(patients):
    """Return three visits for each patient, who also has a landmark of their own."""
    rng = np.random.default_rng(patients)
    owner = np.arange(patients).repeat(3)
    return pd.DataFrame(
        {
            "id": [f"p{each}" for each in owner],
            "time": rng.uniform(0, 3, len(owner)),
            "y": rng.normal(0.7, 0.5, len(owner)),
            "age": rng.uniform(30, 70, patients)[owner],
            "sex": rng.choice(["m", "f"], patients)[owner],
            "s": rng.uniform(1, 4, patients)[owner],
        }
    )
