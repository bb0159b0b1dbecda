"""`fit`: ranks the families of `expect` by the information that they lose on a column."""

import math
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

import numpy as np
from scipy.special import chdtri

from driftmon.arrays import Floats
from driftmon.config import Expect, parse_source, source_keys
from driftmon.errors import SourceError
from driftmon.histograms.inference import infer_type
from driftmon.histograms.samples import ColumnSample
from driftmon.scoring import measures
from driftmon.sources import open_source
from driftmon.sources.base import Scope
from driftmon.sources.names import find_column, no_such_column
from driftmon.tasks.fit import families
from driftmon.tasks.fit.histograms import Histogram, by_label, by_mass, by_width, finite_numbers

_FEWEST_VALUES = 10
_MOST_PARTS = 8
_POOR_KL = 0.05


@dataclass(frozen=True)
class Fit:
    expect: Expect
    # KL(data‖model), in nats.
    kl: float
    # BIC's charge for the parameters, for each row and in nats, so that it adds to `kl`.
    charge: float
    # Whether it loses so much that its own data may count as drift.
    is_poor: bool
    # The model's share of each bin of `Fits.drawn`.
    shares: Floats

    @property
    def total(self) -> float:
        return self.kl + self.charge


@dataclass(frozen=True)
class Fits:
    column: str
    rows: int
    # The values that were fitted, and the sampled rows that had none.
    values: int
    missing: int
    drawn: Histogram
    # The best first.
    ranked: list[Fit]
    lacks_mixtures: bool


def fit(file: str, feature: str, **options: str | int | None) -> Fits:
    """`file` is a path or a database's URL. `options` are further keys of a `source`, such as `table` or `sheet`."""
    name, rows, column = _sample(file, feature, options)
    numbers, can_mix = finite_numbers(column), find_spec("sklearn") is not None
    drawn: Histogram
    if continuous := infer_type(column) == "continuous":
        _check_enough(name, len(numbers), len(np.unique(numbers)))
        drawn = by_width(numbers)
        weigh = partial(_weigh, by_mass(numbers), drawn)
        fits = list(map(weigh, families.for_measurements(numbers)))
        fits += _while_better(map(weigh, families.mixtures(numbers, _MOST_PARTS))) if can_mix else []
    else:
        drawn = by_label(column)
        _check_enough(name, int(drawn.counts.sum()), len(drawn.labels))
        models = [Expect(uniform=True), *(families.for_counts(numbers) if column.kind == "number" else ())]
        fits = [_weigh(drawn, drawn, expect) for expect in models]
    values, ranked = int(drawn.counts.sum()), sorted(fits, key=lambda each: each.total)
    return Fits(name, rows, values, len(column.numbers) - values, drawn, ranked, continuous and not can_mix)


def _check_enough(name: str, values: int, distinct: int) -> None:
    if values < _FEWEST_VALUES:
        raise SourceError(f"A fit needs at least {_FEWEST_VALUES} values, and {name!r} has {values}.")
    if distinct == 1:
        raise SourceError(f"{name!r} holds the same value in every row, so there is no distribution to fit.")


def _weigh(judged: Histogram, drawn: Histogram, expect: Expect) -> Fit:
    values, parameters = float(judged.counts.sum()), families.parameters(expect)
    kl = float(measures.score("kl", judged.counts, judged.shares(expect) * values, measures.Smoothing()))
    # Even the true model loses about (bins - 1) / 2n on a sample.
    by_chance = chdtri(len(judged.counts) - 1, 0.01) / (2 * values)
    charge = parameters * math.log(values) / (2 * values)
    return Fit(expect, kl, charge, bool(kl > _POOR_KL + by_chance), drawn.shares(expect))


def _sample(file: str, feature: str, options: dict[str, str | int | None]) -> tuple[str, int, ColumnSample]:
    with closing(open_source(parse_source(source_keys(file, **options)), Scope())) as source:
        # After a census, a sample is spread evenly over the rows, which matters if they are sorted.
        rows = sum(holding.rows for holding in source.index().windows.values())
        name = find_column([feature], source.columns()) or feature
        if (column := source.sample([(name,)]).columns.get(name)) is None:
            raise SourceError(
                no_such_column(feature, source.columns(), "The source") if rows else "The source has no rows."
            )
    if column.kind in ("time", "list", "other"):
        raise SourceError(f"{name!r} holds neither numbers nor single categories, so no model suits it.")
    return name, rows, column


def _while_better(fits: Iterator[Fit]) -> list[Fit]:
    """Until two in a row have not paid for their further parts."""
    tried: list[Fit] = []
    for each in fits:
        tried.append(each)
        if len(tried) > 2 and tried[-3].total <= min(tried[-2].total, each.total):
            break
    return tried
