"""What `init` chose, as commented YAML."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import shorten

import yaml

from driftmon.config import First
from driftmon.histograms.codebook import Codebook
from driftmon.tasks.init.baselines import ChosenBaseline
from driftmon.tasks.init.columns import ColumnChoice
from driftmon.tasks.init.naming import PlacedSource
from driftmon.tasks.init.pairs import pair_name
from driftmon.tasks.init.surveys import Weights
from driftmon.tasks.init.timing import Timing

_FEW_ROWS = 30
_RECEIVERS = """\
# Alerts show in `driftmon status`, on the pages and in the metrics. To be told of them, add a receiver:
# receivers:
#   - {name: team, apprise: "${SLACK_URL}"}
#   - {name: hook, webhook: "http://127.0.0.1:8080/drift"}
"""


@dataclass(frozen=True)
class Draft:
    """All that `init` chose for a monitor."""

    name: str
    source: PlacedSource
    timing: Timing | None
    columns: Sequence[ColumnChoice]
    baseline: ChosenBaseline
    # The columns of each joint feature.
    pairs: Sequence[tuple[str, str]]
    is_survey: bool
    codebook: Codebook
    # A numbered question's name, by its text.
    numbers_by_text: Mapping[str, str]
    # By column, further keys of its feature.
    feature_keys: Mapping[str, Mapping[str, str]]
    weights: Weights | None
    # Columns that are only offered, in comments.
    segment: str | None
    count: str | None
    # Data files in the source's folder that its pattern leaves out.
    passed_over: Sequence[str] = ()

    @property
    def weight(self) -> str | None:
        """Return the column that the monitor weighs by. Weights are only offered where that is in doubt."""
        if self.is_survey and self.weights and self.weights.in_all_windows:
            return self.weights.column
        return None

    @property
    def window(self) -> str | None:
        """Return the window's name, or None if nothing dates the rows."""
        if self.timing is None:
            return None
        return self.timing.calendar.window if isinstance(self.timing.calendar.window, str) else "hour"


@dataclass(frozen=True)
class FirstConfig:
    """All that `init` chose."""

    drafts: Sequence[Draft]
    # By name, why a database's other tables got no monitor.
    other_tables: Mapping[str, str] = field(default_factory=dict)


def to_yaml(config: FirstConfig) -> str:
    """Return the text of the configuration file."""
    lines = ["# After a change, check this file with `driftmon validate --sources`.", "monitors:"]
    for draft in config.drafts:
        lines.append(f"  - name: {_scalar(draft.name)}")
        lines.extend(f"    {line}" for line in _monitor_lines(draft))
        lines.append("")
    if config.other_tables:
        lines.append("# These tables have no monitor. `init --table NAME` takes a table without times too.")
        lines.extend(f"#   {_printable(f'{table}: {reason}')}" for table, reason in config.other_tables.items())
        lines.append("")
    return "\n".join([*lines, _RECEIVERS])


def _monitor_lines(draft: Draft) -> Iterator[str]:
    yield "source:"
    if draft.source.variable:
        yield f"  url: ${{{draft.source.variable}}}  # The URL holds a secret, so it comes from the environment."
    yield from (f"  {key}: {_scalar(str(value))}" for key, value in draft.source.keys.items())
    yield from _rename_lines(draft)
    yield from _timing_lines(draft)
    yield f"baseline: {_baseline(draft.baseline)}  # {draft.baseline.reason}"
    yield "threshold: auto  # Or a number of nats. `driftmon backtest` shows what it would have alerted on."
    if draft.segment:
        yield f"# segment_by: {_scalar(draft.segment)}  # Would also score each of its values apart."
    if draft.is_survey:
        yield "base: answered  # Shares are of those who answered. `all` would count blanks as an answer."
    if draft.weight:
        yield f"weight: {_scalar(draft.weight)}  # These look like survey weights."
    elif draft.weights:
        yield f"# weight: {_scalar(draft.weights.column)}  # If these are survey weights, and all rows have them."
    if draft.count:
        yield f"# count: {_scalar(draft.count)}  # If each row stands for so many. Then take it out of `features`."
    yield "hide_private: true  # An e-mail address or a key that turns up among labels is counted as (hidden)."
    yield "features:"
    yield from (
        f"  - {_feature(column, draft.feature_keys.get(column.name, {}))}{_title_comment(draft.codebook, column.name)}"
        for column in draft.columns
        if not column.left_out
    )
    for pair in draft.pairs:
        joint = f"{{name: {_scalar(pair_name(pair))}, columns: [{', '.join(map(_scalar, pair))}]}}"
        yield f"  - {joint}  # These go together. A broken join would part them."
    for column in draft.columns:
        if column.left_out:
            yield f"  # - {_scalar(column.name)}  # Left out: {column.left_out}."


def _rename_lines(draft: Draft) -> Iterator[str]:
    rename = dict(draft.numbers_by_text)
    if draft.weight and draft.weights:
        rename |= dict.fromkeys(draft.weights.former_names, draft.weight)
    if rename:
        yield "  rename:  # Finds these columns in a year that gives them another number or name."
        yield from (f"    {_key(old)}: {_scalar(new)}" for old, new in rename.items())


def _timing_lines(draft: Draft) -> Iterator[str]:
    if (timing := draft.timing) is None:
        yield "# No column dates the rows, so each run takes a snapshot of the whole source, if it may have changed."
        yield "# If one does, name it as `time` and add a `window`, such as `day`."
        yield f"schedule: {'1h' if 'path' in draft.source.keys else '1d'}"
        return
    yield f"time: {_scalar(timing.column)}"
    if timing.time_format:
        yield f"time_format: {_scalar(timing.time_format)}"
    if timing.rows is None:
        yield f"window: {draft.window}  # At least {timing.windows:,} so far."
    else:
        yield f"window: {draft.window}  # {timing.windows:,} so far, of about {timing.rows:,} rows."
    if timing.rows is not None and timing.rows < _FEW_ROWS:
        yield "# So few rows say little of a distribution: expect mostly `inconclusive` results."
    if timing.rows is None and draft.window == "day":
        yield "# start: 90d  # The source is large. This would keep the first run from counting all its history."
    if draft.window != "year":
        yield "timezone: UTC  # Days begin by this zone's clocks, such as America/New_York's."


def _baseline(chosen: ChosenBaseline) -> str:
    if isinstance(chosen.baseline, First):
        return "first"
    return "{" + ", ".join(f"{key}: {value}" for key, value in chosen.baseline) + "}"


def _feature(column: ColumnChoice, keys: Mapping[str, str]) -> str:
    detail = f"split: {_scalar(column.split)}" if column.split else f"type: {column.type}"
    options = f", options: [{', '.join(map(_scalar, column.options))}]" if column.options else ""
    further = "".join(f", {key}: {value}" for key, value in keys.items())
    return f"{{name: {_scalar(column.name)}, {detail}{options}{further}}}"


def _title_comment(codebook: Codebook, name: str) -> str:
    title = codebook[name].title if name in codebook else None
    return f"  # {shorten(_printable(title), 80, placeholder='…')}" if title else ""


def _printable(text: str) -> str:
    """Return text that cannot end a comment."""
    return "".join(filter(str.isprintable, text))


def _scalar(text: str) -> str:
    """Return text as a YAML value, in which `${` would otherwise name an environment variable."""
    return _key(text.replace("${", "$${"))


def _key(text: str) -> str:
    """Return text as YAML on one line, quoted unless it is plain enough to read back the same."""
    if re.fullmatch(r"[\w/][\w./+ -]*(?<! )", text) and text.lower() != "null":
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).rstrip()
