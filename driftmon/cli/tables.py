"""Columns of text. Rich's own tables hold every row and take milliseconds for each, so these are laid out here."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from driftmon.cli import terminal
from driftmon.cli.terminal import Part, Styled
from driftmon.formatting import counted

# So many rows fit a tall terminal.
MOST_ROWS = 30
_ROWS_MEASURED = 2000
_GAP = "  "
_NARROWEST_NOTE = 45


class Row(NamedTuple):
    """The cells of one line of a table."""

    cells: Sequence[Part]
    # A sentence, beside the cells where there is room and otherwise below them.
    note: str = ""


def table(headings: Sequence[str], rows: Iterable[Row]) -> None:
    """Print a table. A heading that starts with `>` aligns its column to the right. Empty columns are left out."""
    from rich.cells import cell_len

    widest = widest_cell()
    shown = (([_cut(terminal.styled(cell), widest) for cell in cells], note) for cells, note in rows)
    titles = [Styled(heading.removeprefix(">"), "bold") for heading in headings]
    if not (first := list(islice(shown, _ROWS_MEASURED))):
        return
    longest = [max(cell_len(cells[place].text) for cells, _ in first) for place in range(len(headings))]
    widths = {place: max(length, len(titles[place].text)) for place, length in enumerate(longest) if length}
    for cells, note in chain([(titles, "")], first, shown):
        line: list[Part] = []
        for place, width in widths.items():
            padding = " " * (width - cell_len(cells[place].text))
            if headings[place].startswith(">"):
                line += [padding, cells[place], _GAP]
            else:
                line += [cells[place], padding, _GAP]
        _say_row(line, note, sum(widths.values()) + len(_GAP) * len(widths))


def widest_cell() -> int:
    """Return the width at which a cell is cut: half a terminal, or in a pipe room for any name."""
    return max((terminal.width() or 600) // 2, 36)


def _cut(cell: Styled, widest: int) -> Styled:
    """Shorten a cell in the middle, since its end is where the options of one question differ."""
    if len(cell.text) <= widest:
        return cell
    tail = widest // 3
    return Styled(f"{cell.text[: widest - tail - 1]}…{cell.text[-tail:]}", cell.style)


def _say_row(line: list[Part], note: str, used: int) -> None:
    width = terminal.width()
    if not note or width is None:
        terminal.say(*line, note)
        return
    if width - used >= _NARROWEST_NOTE:
        pieces = terminal.wrap(note, width - used)
        terminal.say(*line, *pieces[:1])
        for piece in pieces[1:]:
            terminal.say(" " * used, piece)
    else:
        terminal.say(*line)
        for piece in terminal.wrap(note, max(width - 4, 20)):
            terminal.say("    ", Styled(piece, "dim"))


def tell_left_out(count: int, noun: str) -> None:
    """Say how many rows `--all` would add, if any."""
    if count > 0:
        terminal.hint(f"--all shows {counted(count, noun)}.")
