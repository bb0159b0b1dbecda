"""`driftmon fit`: the models that suit a column, drawn against it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from driftmon.cli import tables, terminal
from driftmon.cli.options import Decimal, Encoding, Query, Sheet, SkipRows, TableName, keys_as_options
from driftmon.cli.terminal import Styled

if TYPE_CHECKING:
    from driftmon.arrays import Floats
    from driftmon.config import Expect
    from driftmon.tasks.fit import FitReport

_WIDTH = 42


def fit(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A file, folder, glob or database URL.")],
    feature: Annotated[str, typer.Option(metavar="NAME", help="The column to fit.")],
    table: TableName = None,
    query: Query = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    skip_rows: SkipRows = 0,
) -> None:
    """Find the distribution that suits a column, for `expect`."""
    from driftmon.tasks import fit as task

    reading = {"table": table, "query": query, "encoding": encoding, "decimal": decimal, "sheet": sheet}
    with keys_as_options():
        fits = task.fit(file, feature, skip_rows=skip_rows, **reading)
    sampled = f", sampled from {fits.rows:,} rows" if fits.rows > fits.values + fits.missing else ""
    terminal.say(
        Styled(fits.column, "bold"), f": {fits.values:,} values{sampled}. Each parameter is charged for (BIC)."
    )
    terminal.say()
    tables.table(["model", ">KL", ">+ charge", ">= nats", " … ".join(fits.drawn.ends)[:_WIDTH]], _rows(fits))
    for caveat in _caveats(fits):
        terminal.hint(caveat)
    terminal.say()
    for line in _pasteable(fits.ranked[0].expect):
        terminal.say(line)


def _rows(fits: FitReport) -> Iterator[tables.Row]:
    data = fits.drawn.counts / fits.values
    tallest = max(data[fits.drawn.inner].max(), fits.ranked[0].shares[fits.drawn.inner].max())
    yield tables.Row(["the data", "", "", "", Styled(_sparkline(data[fits.drawn.inner], tallest), "cyan")])
    for each in fits.ranked:
        name = f"mixture of {len(each.expect.mixture)}" if each.expect.mixture else each.expect.family
        numbers = (f"{nats:.4f}" for nats in (each.kl, each.penalty, each.total))
        drawing = _sparkline(each.shares[fits.drawn.inner], tallest)
        yield tables.Row([Styled(name, "bold" if each is fits.ranked[0] else ""), *numbers, drawing])


def _sparkline(shares: Floats, tallest: float) -> str:
    levels = " ▁▂▃▄▅▆▇█" if terminal.can_draw() else " .:-=+*#@"
    heights = (min(round(share / tallest * 8 + 0.4), 8) for share in shares[:_WIDTH].tolist())
    bar_width = min(max(_WIDTH // len(shares), 1), 4)
    return "".join(levels[height] * bar_width for height in heights)


def _caveats(fits: FitReport) -> Iterator[str]:
    if fits.lacks_mixtures:
        yield 'Mixtures were not tried, since they need scikit-learn. In a checkout: pip install ".[fit]"'
    if fits.missing:
        share = fits.missing / (fits.missing + fits.values)
        yield f"{fits.missing:,} rows ({share:.1%}) had no value to fit. These models rule such rows out."
    if fits.ranked[0].is_poor:
        yield "Even the best fits poorly, so this very data may count as drift. A `baseline` would suit it better."


def _pasteable(expect: Expect) -> list[str]:
    """Return the lines of YAML that state a model."""

    def braced(parameters: Iterable[tuple[str, float]]) -> str:
        return "{" + ", ".join(f"{key}: {value!r}".removesuffix(".0") for key, value in parameters) + "}"

    if expect.mixture:
        return ["expect:", "  mixture:", *(f"    - {braced(part)}" for part in expect.mixture)]
    if expect.uniform:
        return ["expect: uniform"]
    parameters = braced(getattr(expect, expect.family))
    return [f"expect: {{{expect.family}: {parameters}}}"]
