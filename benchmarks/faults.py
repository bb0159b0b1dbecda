"""The faults that `trial.py` plants. The kinds follow Redyuk et al. (EDBT 2021) and Tu et al. (KDD 2023).

Each takes one column of the rows to spoil, all their columns and a random generator, and returns the spoilt column.
"""

import numpy as np


def some_rows(values, share, rng):
    return rng.random(len(values)) < share


def some_label(values, rng):
    """Return a label that is neither rare nor most of the rows, if there is one."""
    shares = values.value_counts(normalize=True)
    middling = shares.index[shares.between(0.02, 0.2)]
    return rng.choice(middling) if len(middling) else shares.index[-1]


def one_slice(rows, rng):
    """Return the rows of one label of some other column, or a tenth of the rows where there is none."""
    others = [name for name in rows.select_dtypes(exclude=["number", "datetime"]) if rows[name].notna().any()]
    if not others:
        return some_rows(rows, 0.1, rng)
    column = rows[rng.choice(others)]
    return column.isin([some_label(column, rng)]).to_numpy()


def like(values, moved, rng):
    """Return moved numbers, rounded at random if the column holds whole ones, or the fault would be plain to see."""
    return np.floor(moved + rng.random(len(moved))) if (values.dropna() % 1 == 0).all() else moved


def missing(share):
    return lambda values, rows, rng: values.mask(some_rows(values, share, rng))


def filled(share, default):
    return lambda values, rows, rng: values.mask(some_rows(values, share, rng), default)


def scaled(factor):
    return lambda values, rows, rng: like(values, values * factor, rng)


def recased(share):
    return lambda values, rows, rng: values.mask(some_rows(values, share, rng), values.str.swapcase())


def shifted(values, rows, rng):
    deviation = values.quantile([0.25, 0.75]).diff().iloc[-1] / 1.349 or values.std()
    return like(values, values.where(values == 0, values + deviation / 4), rng)


def rounded(values, rows, rng):
    return values.round(-1) if (values.dropna() % 1 == 0).all() else values.round()


def renamed(values, rows, rng):
    label = some_label(values, rng)
    return values.replace(label, f"{label} (new)")


def dropped(values, rows, rng):
    goes = values.isin([some_label(values, rng)])
    return values if goes.all() else values.mask(goes, rng.choice(values[~goes].to_numpy(), len(values)))


OF_ANY_COLUMN = {
    "1% missing": missing(0.01),
    "10% missing": missing(0.1),
    "50% missing": missing(0.5),
    "one slice missing": lambda values, rows, rng: values.mask(one_slice(rows, rng)),
    "shuffled": lambda values, rows, rng: values.iloc[rng.permutation(len(values))].set_axis(values.index),
}
OF_NUMBERS = OF_ANY_COLUMN | {
    "5% zeros": filled(0.05, 0),
    "30% zeros": filled(0.3, 0),
    "30% at the median": lambda values, rows, rng: values.mask(some_rows(values, 0.3, rng), values.median()),
    "× 1.1": scaled(1.1),
    "× 10": scaled(10),
    "× 1000": scaled(1000),
    "one slice × 10": lambda values, rows, rng: values.mask(one_slice(rows, rng), values * 10),
    "+ 0.25 sd": shifted,
    "rounded": rounded,
}
OF_LABELS = OF_ANY_COLUMN | {
    "5% a default label": filled(0.05, "unknown value"),
    "30% a default label": filled(0.3, "unknown value"),
    "5% in another case": recased(0.05),
    "all in another case": recased(1),
    "a label renamed": renamed,
    "a label dropped": dropped,
}
