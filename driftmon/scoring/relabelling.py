"""What is done to labels after counting, so that it applies to history too: `map`, `fold`, and options."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from driftmon.arrays import Floats
from driftmon.config import Expect, Feature
from driftmon.histograms.grids import MISSING, MISSING_LABEL, OTHER_LABEL, UNNAMED, Choices, Labels
from driftmon.histograms.snapshots import MOST_LABELS, Snapshot, fewest_ticks
from driftmon.privacy import HIDDEN_LABEL, is_private
from driftmon.results import NO, YES
from driftmon.values.spellings import are_usual, usual_spelling

_MOST_OPTIONS = 100


def renamer(feature: Feature) -> Callable[[str], str]:
    """Return the function that applies a feature's `fold` and `map` to a label."""
    fold = str.casefold if feature.labels == "fold" else str
    renames = {fold(old): fold(new) for old, new in feature.map.items()}
    return lambda label: renames.get(fold(label), fold(label))


def renamed_model(feature: Feature) -> Expect:
    """Return a feature's `expect`, with its shares under the same names as its labels."""
    assert feature.expect is not None
    rename = renamer(feature)
    shares = dict[str, float]()
    for label, share in (feature.expect.shares or {}).items():
        shares[rename(label)] = shares.get(rename(label), 0) + share
    return feature.expect.model_copy(update={"shares": shares or None})


def relabelled(snapshot: Snapshot, feature: Feature) -> Snapshot:
    """Return a snapshot with a feature's `fold` and `map` applied, and the labels that mean the same summed.

    Among numbers or booleans, true is 1 and NA is missing. A label goes by the spelling that `map` or `expect` has.
    """
    kind = snapshot.grid.kind if isinstance(snapshot.grid, Labels) else "text"
    # An option's label is part of its feature's name, and so stays as it is.
    is_as_usual = isinstance(snapshot.grid, Choices) or are_usual(snapshot.labels, kind)
    if is_as_usual and not (feature.map or feature.labels):
        return snapshot
    shares = feature.expect.shares if feature.expect else None
    stated = {*feature.map, *(shares or ())}
    by_meaning = {usual_spelling(label, kind): label for label in sorted(stated)}
    rename = renamer(feature)
    renamed = []
    for label in snapshot.labels:
        meaning = label if is_as_usual else usual_spelling(label, kind)
        renamed.append(rename(label if label in stated else by_meaning.get(meaning, meaning)))
    return snapshot if tuple(renamed) == snapshot.labels else _renamed(snapshot, renamed)


def without_private(snapshot: Snapshot, feature_name: str) -> Snapshot:
    """Return a snapshot in which all private labels have become one."""
    shown = [HIDDEN_LABEL if is_private(label, feature_name) else label for label in snapshot.labels]
    return _renamed(snapshot, shown) if HIDDEN_LABEL in shown else snapshot


def _renamed(snapshot: Snapshot, renamed: Sequence[str]) -> Snapshot:
    # An option that is renamed to nothing just goes, since its rows are counted among those that answered.
    apart = {} if isinstance(snapshot.grid, Choices) else {OTHER_LABEL: UNNAMED, MISSING_LABEL: MISSING, "": MISSING}
    labels = sorted(set(renamed) - set(apart))
    places = {label: place for place, label in enumerate(labels)} | apart
    summed = snapshot.regrouped([places[label] for label in renamed], len(labels))
    return replace(summed, labels=tuple(labels))


def labels_seen(seen: Mapping[str, int], snapshots: Mapping[int, Snapshot], feature: Feature) -> dict[str, int]:
    """Return `seen`, with the window in which each label first appears. Rare write-ins are no options."""
    rename = renamer(feature)
    found = {label: window for label, window in seen.items() if rename(label) == label}
    listed = set(map(rename, feature.options))
    for window, snapshot in snapshots.items():
        counts = snapshot.counts[0]
        are_options = isinstance(snapshot.grid, Choices)
        # Under weights, a count stands for rows at their mean weight.
        rows = counts * snapshot.rows[0] / (counts[UNNAMED:].sum() or 1) if are_options else counts
        least = fewest_ticks(rows[UNNAMED]) * (1 - 1e-9) if are_options else 0
        for place in np.argsort(-counts[:UNNAMED], kind="stable").tolist():
            label = snapshot.labels[place]
            stands_alone = label not in ("", MISSING_LABEL) and (
                rows[place] >= least or label in listed or label == OTHER_LABEL
            )
            if stands_alone and (label in found or len(found) < (_MOST_OPTIONS if are_options else MOST_LABELS)):
                found[label] = min(window, found.get(label, window))
    return found


def option_of(snapshot: Snapshot, option: str) -> Snapshot:
    """Return one option of a multiple-choice feature, as a feature of yes and no."""

    def answers(counts: Floats) -> Floats:
        answered = counts[:, UNNAMED]
        ticked = counts[:, snapshot.labels.index(option)] if option in snapshot.labels else 0 * answered
        # Two options that `map` joins can both be ticked in a row, and sums of weights differ in their last digit.
        yes = np.where(ticked < answered * (1 - 1e-12), ticked, answered)
        return np.column_stack([answered - yes, yes, 0 * answered, counts[:, MISSING]])

    squares = None if snapshot.squares is None else answers(snapshot.squares)
    return Snapshot(Labels(), snapshot.segments, answers(snapshot.counts), snapshot.rows, squares, (NO, YES))
