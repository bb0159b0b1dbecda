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
    """How well one model describes a column."""

    expect: Expect
    # KL(data‖model), in nats.
    kl: float
    # BIC's penalty for the parameters, for each row and in nats, so that it adds to `kl`.
    penalty: float
    # Whether it loses so much that its own data may count as drift.
    is_poor: bool
    # The model's share of each bin of `FitReport.drawn`.
    shares: Floats

    @property
    def total(self) -> float:
        """Return the loss and the penalty together, by which models are ranked."""
        return self.kl + self.penalty


@dataclass(frozen=True)
class FitReport:
    """The models that were tried on a column, and the histogram to draw them against."""

    column: str
    rows: int
    # The values that were fitted, and the sampled rows that had none.
    values: int
    missing: int
    drawn: Histogram
    # The best first.
    ranked: list[Fit]
    lacks_mixtures: bool


def fit(file: str, feature: str, **options: str | int | None) -> FitReport:
    """Fit each family that could suit a column, and rank them.

    `file` is a path or a database's URL. `options` are further keys of a `source`, such as `table` or `sheet`.
    """
    name, rows, column = _sample(file, feature, options)
    numbers = finite_numbers(column)
    lacks_mixtures = False
    drawn: Histogram
    if infer_type(column) == "continuous":
        _check_enough(name, len(numbers), len(np.unique(numbers)))
        drawn = by_width(numbers)
        measure = partial(_measure_fit, by_mass(numbers), drawn)
        fits = [measure(model) for model in families.for_measurements(numbers)]
        lacks_mixtures = find_spec("sklearn") is None
        if not lacks_mixtures:
            fits += _while_better(map(measure, families.mixtures(numbers, _MOST_PARTS)))
    else:
        drawn = by_label(column)
        _check_enough(name, int(drawn.counts.sum()), len(drawn.labels))
        models = [Expect(uniform=True)]
        if column.kind == "number":
            models += families.for_counts(numbers)
        fits = [_measure_fit(drawn, drawn, model) for model in models]
    values = int(drawn.counts.sum())
    ranked = sorted(fits, key=lambda each: each.total)
    return FitReport(name, rows, values, len(column.numbers) - values, drawn, ranked, lacks_mixtures)


def _check_enough(name: str, values: int, distinct: int) -> None:
    if values < _FEWEST_VALUES:
        raise SourceError(f"A fit needs at least {_FEWEST_VALUES} values, and {name!r} has {values}.")
    if distinct == 1:
        raise SourceError(f"{name!r} holds the same value in every row, so there is no distribution to fit.")


def _measure_fit(judged: Histogram, drawn: Histogram, expect: Expect) -> Fit:
    """Return what a model loses on the bins of `judged`, with its shares of the bins of `drawn`."""
    values = float(judged.counts.sum())
    parameters = families.parameters(expect)
    kl = float(measures.score("kl", judged.counts, judged.shares(expect) * values, measures.Smoothing()))
    # Even the true model loses about (bins - 1) / 2n on a sample.
    by_chance = chdtri(len(judged.counts) - 1, 0.01) / (2 * values)
    penalty = parameters * math.log(values) / (2 * values)
    return Fit(expect, kl, penalty, bool(kl > _POOR_KL + by_chance), drawn.shares(expect))


def _sample(file: str, feature: str, options: dict[str, str | int | None]) -> tuple[str, int, ColumnSample]:
    """Return the column's name in the source, the source's rows, and a sample of the column."""
    with closing(open_source(parse_source(source_keys(file, **options)), Scope())) as source:
        # Once the source is indexed, a sample is spread evenly over the rows, which matters if they are sorted.
        rows = sum(contents.rows for contents in source.index().windows.values())
        if not rows:
            raise SourceError("The source has no rows.")
        name = find_column([feature], source.columns()) or feature
        if (column := source.sample([(name,)]).columns.get(name)) is None:
            raise SourceError(no_such_column(feature, source.columns(), "The source"))
    if column.kind in ("time", "list", "other"):
        raise SourceError(f"{name!r} holds neither numbers nor single categories, so no model suits it.")
    return name, rows, column


def _while_better(fits: Iterator[Fit]) -> list[Fit]:
    """Return the fits up to where two in a row have not paid for their further parts."""
    tried: list[Fit] = []
    for each in fits:
        tried.append(each)
        if len(tried) > 2 and tried[-3].total <= min(tried[-2].total, each.total):
            break
    return tried
