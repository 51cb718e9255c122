"""Where the data starts in a grid of text, below any title rows and header."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from nyears.io.arrays import texts
from nyears.io.names import as_names
from nyears.io.options import ReadOptions
from nyears.io.words import end_columns, is_known, key, sibling_columns

Grid = list[list[str]]

_TOP_ROWS = 100
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")
_DATE = re.compile(
    rf"(?i)\d+[-/.]\d+([-/.]\d+.*)?|\d{{4}}-?[qw]\d+|(\w{{3,9}},? )?(\d\w*[-/. ]+)?{_MONTH}[-/., ]+\d.*"
)
# Generic names, which only a header would pair up as `node1, node2`.
_NODE_WORD = re.compile(r"(node|vertex|[vn]|id|name|concept|author|user|item|term|word|keyword|tag|entity|).")


@dataclass(frozen=True)
class Wanted:
    """What the caller knows of a table before it is read."""

    options: ReadOptions
    pairs: bool = False
    known: pa.Array | None = None  # the graph's names, when reading pairs

    def are_known(self, cells: list[str]) -> list[bool]:
        if self.known is None:
            return [False] * len(cells)
        names = as_names(texts(cells), fold_case=self.options.fold_case)
        return pc.is_in(names, self.known.cast(names.type)).to_pylist()

    def header_score(self, row: list[str]) -> int:
        """How many of a row's cells are usual column names, or names given in the options."""
        options = self.options
        given = (options.source, options.target, options.weight, options.group, options.member, options.time)
        named = {key(part) for name in given if isinstance(name, str) for part in (name, *name.split(","))}
        score = sum(is_known(cell) or (key(cell) in named and not _is_value(cell)) for cell in row if cell)
        return score + 2 * any(_NODE_WORD.fullmatch(key(row[first])) for first, _ in sibling_columns(row))


class Start(NamedTuple):
    first: int  # the first row of data
    header_row: int | None
    width: int
    guessed: bool = False


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell)) and not _NUMBER.fullmatch(cell.replace(".", "-", cell.count(".") - 1))


def find_start(grid: Grid, wanted: Wanted) -> Start:
    """`grid` is the first rows of a table, some of them empty but not all, with their cells stripped."""
    filled = [row for row in grid if any(row)]
    body = filled[len(filled) // 2 :]
    width = max(Counter(map(used_width, body)).most_common(), key=lambda item: (item[1], item[0]))[0]
    typed = [at for at in range(width) if _mostly(_is_value, [row[at] for row in body if len(row) > at])]
    least = min(sum(map(bool, row)) for row in body if used_width(row) == width)

    def is_full(row: list[str]) -> bool:
        return sum(map(bool, row)) >= least and not row[0].endswith(":")

    def is_data(row: list[str]) -> bool:
        return is_full(row) and any(_is_value(row[at]) for at in typed if at < len(row))

    top = grid[:_TOP_ROWS]
    header = _named_header(top, wanted, is_data)
    first = _first(top, is_data if typed else is_full)
    guessed = False
    if wanted.options.header is False and not wanted.pairs:
        header = None
    elif header is None:
        above = [at for at in range(first) if any(top[at])]
        if typed and above and _could_be_header(top[above[-1]], typed, grid[first:]):
            header = above[-1]
        elif wanted.options.header and not (wanted.pairs and any(wanted.are_known(top[first][:2]))):
            header = first
        elif not typed and wanted.options.header is None and _stands_apart(grid[first:], wanted):
            header, guessed = first, True
    if header is not None:
        return Start(
            header + 1, header, max(used_width(top[header]), _unnamed_width(top[header], body)), guessed
        )
    while first and sum(map(bool, top[first - 1])) > 1 and not top[first - 1][0].endswith(":"):
        first -= 1  # a faulty first row must be reported, not taken for a title
    return Start(first, None, width)


def used_width(row: list[str]) -> int:
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def _named_header(top: Grid, wanted: Wanted, is_data: Callable[[list[str]], bool]) -> int | None:
    """The row with the most usual column names, unless data stands above it."""
    best, best_score, data_above, rows_above = None, 0, False, 0
    for at, row in enumerate(top):
        if not any(row):
            # Export details can look like data, but they are few and stand apart from the table.
            data_above, rows_above = False, 0
            continue
        if is_data(row):
            data_above = True
        elif not data_above and rows_above < 2:
            score = wanted.header_score(row) + 2 * bool(end_columns(row))
            follows_gap = best is None and at and rows_above == 0
            if score >= 2 and score > best_score and (follows_gap or at < 20):
                best, best_score = at, score
        if best != at and sum(map(bool, row)) > 1:
            data_above = data_above or (wanted.pairs and all(wanted.are_known(row[:2])))
            rows_above += not row[0].endswith(":") and used_width(row) >= used_width(top[-1])
        if best is not None and data_above:
            break
    if best is None or wanted.known is None or end_columns(top[best]):
        return best
    return None if all(wanted.are_known(top[best][:2])) else best


def _could_be_header(row: list[str], typed: list[int], below: Grid) -> bool:
    """It names the columns of numbers and dates, and none of its cells comes again."""
    if sum(map(bool, row)) < 2 or not all(at < len(row) and row[at] for at in typed if at):
        return False
    return not set(filter(None, row)) & {cell for other in below for cell in other}


def _stands_apart(grid: Grid, wanted: Wanted) -> bool:
    """In a table of nothing but text: the first row is all strangers, and the rows below are not."""
    first, *others = (row for row in grid if any(row))
    known = wanted.are_known([*first, *(cell for row in others for cell in row[:2])])
    if wanted.known is None:
        return wanted.header_score(first) > 0 and _could_be_header(first, [], others)
    below = known[len(first) :]
    return not any(known[: len(first)]) and bool(below) and (all(below) or wanted.header_score(first) > 0)


def _unnamed_width(header: list[str], body: Grid) -> int:
    """A header may end in a separator above a column that has no name."""
    return min(len(header), max(map(used_width, body)))


def _first(grid: Grid, test: Callable[[list[str]], bool]) -> int:
    rows = [at for at, row in enumerate(grid) if any(row)]
    return next((at for at in rows if test(grid[at])), rows[0] if rows else 0)


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _DATE.fullmatch(cell))


def _mostly(test: Callable[[str], bool], cells: list[str]) -> bool:
    return 2 * sum(map(test, cells)) > len(cells)
