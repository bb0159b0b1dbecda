"""Scoring and storing the results that are new, or whose snapshots or settings changed."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from driftmon.deadline import Deadline
from driftmon.results import Score, Scored
from driftmon.scoring.cases import Changes
from driftmon.scoring.details import describe
from driftmon.scoring.scorer import WindowResults
from driftmon.stats.snapshots import ALL_ROWS
from driftmon.steps import retention
from driftmon.steps.ledger import Ledger, Watched
from driftmon.steps.scorers import Scorers, StoredSnapshots
from driftmon.store import catalog
from driftmon.store.catalog import StoredFeature
from driftmon.store.results import Rescored, write_results

# A backfill stores its progress after so many windows.
_WINDOWS_A_COMMIT = 512


def score_pending(ledger: Ledger, deadline: Deadline, until: int | None = None) -> int:
    """With `until`, later windows are still to be counted, so what depends on changed ones waits. Returns how many."""
    scorers, cutoff = Scorers(ledger), retention.oldest_kept(ledger, ledger.newest)
    windows = [
        start for start in ledger.windows if (cutoff is None or start >= cutoff) and (until is None or start <= until)
    ]
    pending = [each for each in ledger.watched if windows and each.stored.is_behind(windows[-1])]
    # Every option must be known before any is scored, since they share the rate of false alarms.
    for watched in pending:
        _admit_options(ledger, watched, scorers.of(watched), windows)
    stored = 0
    for done, watched in enumerate(pending):
        deadline.progress("scoring", done, len(pending))
        stored += _score_feature(ledger, watched, scorers.of(watched), windows, until is None, deadline)
    return stored


def _admit_options(ledger: Ledger, watched: Watched, snapshots: StoredSnapshots, windows: Sequence[int]) -> None:
    stored, through = watched.stored, watched.stored.scored_through
    snapshots.note_labels(
        [start for start in windows if through is None or start > through or str(start) in stored.unscored]
    )
    if not snapshots.has_options:
        return
    known = {each.option: each for each in ledger.features if each.parent_id == stored.id}
    with ledger.store.write() as db:
        for option in sorted(stored.seen.keys() - known.keys()):
            part = StoredFeature(
                0,
                stored.history_id,
                f"{stored.name}[{option}]",
                "",
                [],
                parent_id=stored.id,
                option=option,
                position=stored.position,
            )
            catalog.features.add(db, part)
            ledger.features.append(part)
        for each in known.values():
            each.watched = each.option in stored.seen
        catalog.features.save(db, [stored, *known.values()])


def _score_feature(
    ledger: Ledger,
    watched: Watched,
    snapshots: StoredSnapshots,
    windows: Sequence[int],
    settled: bool,
    deadline: Deadline,
) -> int:
    stored, count = watched.stored, 0
    split = 0 if stored.scored_through is None else bisect_right(windows, stored.scored_through)
    changes = {int(start): segments for start, segments in stored.unscored.items()}
    old = windows[bisect_left(windows, min(changes)) : split] if changes and settled else []
    for some, depending_on in ((old, changes), (windows[split:], None)):
        for at in range(0, len(some), _WINDOWS_A_COMMIT):
            for part in ledger.scored_parts(watched):
                count += _score_part(
                    ledger, watched, part, snapshots, some[at : at + _WINDOWS_A_COMMIT], depending_on, deadline
                )
            if depending_on is None:
                stored.scored_through = some[at : at + _WINDOWS_A_COMMIT][-1]
                _save(ledger, stored)
    if settled:
        _store_error(ledger, watched, windows[-1])
        stored.unscored = {}
        _save(ledger, stored)
    return count


def _score_part(
    ledger: Ledger,
    watched: Watched,
    part: StoredFeature,
    snapshots: StoredSnapshots,
    windows: Sequence[int],
    changes: Changes | None,
    deadline: Deadline,
) -> int:
    first = windows[0] if part.option is None else watched.stored.seen[part.option]
    failed = ledger.newest if watched.stored.error else None
    count = 0
    for batch in snapshots.scorer(part).score([each for each in windows if first <= each != failed], changes=changes):
        _store(ledger, part, batch)
        count += sum(len(each.scored) for each in batch)
        deadline.check()
    return count


def _store_error(ledger: Ledger, watched: Watched, newest: int) -> None:
    """An error stands in the newest window alone. A multiple-choice feature has no other result of its own."""
    config, stored = watched
    score = Score("error", config.measure or ledger.monitor.measure)
    if stored.error:
        _store(ledger, stored, [WindowResults(newest, None, [Scored(newest, ALL_ROWS, score, stored.error)])])
    elif ledger.scored_parts(watched) != [stored]:
        _store(
            ledger,
            stored,
            [WindowResults(int(start), None) for start in stored.unscored if int(start) in ledger.windows],
        )


def _store(ledger: Ledger, feature: StoredFeature, batch: Sequence[WindowResults]) -> None:
    all_rows = [scored for each in batch for scored in each.scored if scored.segment == ALL_ROWS]
    details = describe([(scored.score, scored.basis) for scored in all_rows])
    by_window = {scored.window: detail for scored, detail in zip(all_rows, details, strict=True)}
    rescored = [
        Rescored(
            each.window,
            each.segments,
            each.scored,
            by_window.get(each.window),
            not ledger.windows[each.window].provisional,
        )
        for each in batch
    ]
    with ledger.write() as db:
        write_results(db, feature.id, rescored, int(ledger.now))
        if ledger.history.judged_under:
            ledger.history.judged_under = ""
            catalog.histories.save(db, [ledger.history])


def _save(ledger: Ledger, feature: StoredFeature) -> None:
    with ledger.store.write() as db:
        catalog.features.save(db, [feature])
