"""Writes the simulated data beside this script. In each file, something changes in the last of four months."""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent
MONTHS = ["2024-01", "2024-02", "2024-03", "2024-04"]


def trays(rng, changed, rows=600):
    """Trays of ten seeds go to six shelves. Then shelf F is favoured, and whole trays start to fail."""
    shelves = np.array([1, 1, 1, 1, 1, 3 if changed else 1])
    chance = np.where(changed & (rng.random(rows) < 0.2), 0.2, 0.7)
    return {"shelf": rng.choice(list("ABCDEF"), rows, p=shelves / shelves.sum()), "sprouted": rng.binomial(10, chance)}


def greenhouse(rng, changed, rows=1500):
    """Humidity falls as the air warms. Then it stops doing so, while each reading keeps its own distribution."""
    correlation = 0 if changed else -0.8
    warmth, dampness = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], rows).T
    return {"temperature": (22 + 3 * warmth).round(2), "humidity": (60 + 8 * dampness).round(2)}


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    for simulate in (trays, greenhouse):
        months = [pd.DataFrame({"month": month, **simulate(rng, month == MONTHS[-1])}) for month in MONTHS]
        pd.concat(months).to_csv(FOLDER / f"{simulate.__name__}.csv", index=False, lineterminator="\n")
