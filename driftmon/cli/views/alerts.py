"""Alerts as a table."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from driftmon.alerts.notices import DRIFT, FAILING, STALE, Notice
from driftmon.cli.options import suggested
from driftmon.cli.tables import Row, table
from driftmon.cli.terminal import Styled, hint
from driftmon.cli.views.listing import figure
from driftmon.pages.wording import counted
from driftmon.results import ALL_ROWS_LABEL

_KINDS = {DRIFT: "drift", FAILING: "failing", STALE: "stale"}


def how_many(firing: int) -> Styled:
    return Styled(f"{counted(firing, 'alert')} firing", "bold red") if firing else Styled("no alert firing", "green")


def list_alerts(notices: Sequence[Notice], most: int | None) -> None:
    segmented = any(notice.labels.get("segment", ALL_ROWS_LABEL) != ALL_ROWS_LABEL for notice in notices)
    headings = ["alert", "monitor", "feature", "segment", "window", ">score", ">threshold"]
    table(headings, [_row(notice, segmented) for notice in _ranked(notices)[:most]])


def suggest_explaining(firing: Iterable[Notice], path: Path) -> None:
    if drift := [notice.labels for notice in _ranked(firing) if notice.labels["alertname"] == DRIFT]:
        hint(f"\nTo see what moved: {suggested(path, 'explain', drift[0]['monitor'], drift[0]['feature'])}.")


def _ranked(notices: Iterable[Notice]) -> list[Notice]:
    """Broken monitors first, then critical drift, then the highest scores; resolved ones last."""

    def order(notice: Notice) -> tuple[bool, bool, bool, float]:
        is_drift = notice.labels["alertname"] == DRIFT
        return not notice.firing, is_drift, not notice.critical, -float(notice.annotations.get("score", 0))

    return sorted(notices, key=order)


def _row(notice: Notice, segmented: bool) -> Row:
    labels, told, kind = notice.labels, notice.annotations, _KINDS[notice.labels["alertname"]]
    firing = Styled(f"critical {kind}" if notice.critical else kind, "bold red")
    cells = [
        firing if notice.firing else Styled(f"{kind} resolved", "green"),
        labels["monitor"],
        labels.get("feature", ""),
        labels.get("segment", "") if segmented else "",
        told.get("window", ""),
        *(figure(float(told[name])) if name in told and notice.firing else "" for name in ("score", "threshold")),
    ]
    return Row(cells, told.get("reason") or told["summary"])
