"""Multiple choice: from an answer, as text or as a list, to the options that it ticks."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftmon.arrays import Ints
from driftmon.histograms.grids import Choices
from driftmon.values.arrow import from_numpy, from_texts, is_null, text_scalar, to_numpy
from driftmon.values.labels import Coded, encode, labels_of

# Unicode keeps these characters for a program's inner use, so no answer holds them.
_BETWEEN = "\ufdd0"
_KEPT_SEPARATORS = 0xFDD1
# An item of a list that was saved as text: in quotes, as Python, NumPy and JSON write it, or bare, as DuckDB does.
_SAVED_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""")


def lists_of_labels(lists: pa.Array) -> pa.ListArray:
    """Return lists with each item as its label, and empty text for a missing one."""
    items = encode(lists.flatten())
    labels = pc.coalesce(labels_of(items.values), text_scalar("")).take(from_numpy(items.codes))
    missing = is_null(lists)
    lengths = to_numpy(pc.list_value_length(lists)) * ~missing
    offsets = from_numpy(np.concatenate([[0], lengths.cumsum()]).astype(np.int32))
    return pa.ListArray.from_arrays(offsets, labels, mask=from_numpy(missing))


def join_lists(lists: pa.Array) -> pa.StringArray:
    """Join each list into one text that `ticks_of` takes apart again, so that lists are grouped as other answers."""
    between = text_scalar(_BETWEEN)
    joined = pc.binary_join(lists_of_labels(lists), between)
    # The mark at the end tells an empty list, which is an answer, from empty text, which is none.
    return pc.binary_join_element_wise(joined, text_scalar(""), between)


def saved_lists(texts: pa.StringArray) -> pa.ListArray:
    """Return texts such as `['red', 'blue']` as the lists that they were."""
    return pc.split_pattern(_join_saved_lists(texts), _BETWEEN)


def _join_saved_lists(texts: pa.StringArray) -> pa.StringArray:
    """Return texts with each that spells a list joined as by `join_lists`."""
    are_lists = pc.match_substring_regex(texts, r"(?s)^\[.*\]$")
    items = (map("".join, _SAVED_ITEM.findall(text[1:-1])) for text in texts.filter(are_lists).to_pylist())
    return pc.replace_with_mask(texts, are_lists, from_texts(_BETWEEN.join(each) for each in items))


def ticks_of(answers: pa.StringArray, grid: Choices) -> tuple[Ints, Coded]:
    """Return each pair of an answer and an option that it ticks, once: the answers' places, and the options."""
    if not grid.separators:
        answers = _join_saved_lists(answers)
    separators = sorted(grid.separators, key=len, reverse=True)
    stand_ins = {separator: chr(_KEPT_SEPARATORS + index) for index, separator in enumerate(separators)}
    # A separator inside a listed option is hidden while the answers are split.
    for option in sorted(listed_options(grid), key=len, reverse=True):
        hidden = option
        for separator, stand_in in stand_ins.items():
            hidden = hidden.replace(separator, stand_in)
        answers = pc.replace_substring(answers, option, hidden)
    for separator in separators:
        answers = pc.replace_substring(answers, separator, _BETWEEN)
    for separator, stand_in in stand_ins.items():
        answers = pc.replace_substring(answers, stand_in, separator)
    lists = pc.split_pattern(answers, _BETWEEN)
    items = labels_of(lists.flatten())
    filled = ~is_null(items)
    options = encode(items.drop_null())
    width = max(len(options.values), 1)
    pairs = np.unique(to_numpy(pc.list_parent_indices(lists))[filled] * width + options.codes)
    return pairs // width, Coded(options.values, pairs % width)


def listed_options(grid: Choices) -> list[str]:
    """Return the labels of the options that the configuration lists."""
    options: list[str] = labels_of(from_texts(grid.options)).drop_null().to_pylist()
    return options
