"""Where the data starts in a grid of text, below any title rows and header."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import texts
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
_NO_VALUE = re.compile(r"(?i)n[/.]?[ad]\.?|na[nt]|null|none|unknown|[\W\d_]*")
# Only a header would pair these up, as in `node1, node2`.
_NODE_WORD = re.compile(r"(node|vertex|[vn]|id|name|concept|author|user|item|term|word|keyword|tag|entity).")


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
        # The few cells are hashed and the graph's many names looked up, not the other way round.
        known = self.known.cast(names.type)
        return pc.is_in(names, known.filter(pc.is_in(known, names))).to_pylist()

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
    return bool(_DATE.fullmatch(cell)) and not re.fullmatch(r"\d+\.\d+", cell)


def find_start(grid: Grid, wanted: Wanted) -> Start:
    """`grid` is the first rows of a table, some of them empty but not all, with their cells stripped."""
    shape, told = _Shape(grid), wanted.options.header
    top = grid[:_TOP_ROWS]
    filled = [at for at, row in enumerate(grid) if any(row)]
    first = next(
        (at for at in filled if (shape.is_data if shape.typed else shape.is_full)(grid[at])), filled[0]
    )
    header, guessed = None, False
    # The options describe the graph's file, so in a file of pairs they only settle a doubt.
    if told is not False or wanted.pairs:
        header = _named_header(top, shape, wanted)
        above = [at for at in filled if at < first][-1:]
        if header is None and above and shape.typed and _names_the_values(grid, above[0], shape, wanted):
            header, guessed = above[0], not told and not wanted.header_score(grid[above[0]])
    if header is None and told and not any(wanted.are_known(grid[first][:2])):
        header = first
    if header is None and told is None and not shape.typed and _stands_apart(grid, first, wanted):
        header, guessed = first, True
    if header is not None:
        # A header may end in a separator, above a column that has no name.
        width = max(used_width(grid[header]), min(len(grid[header]), shape.widest))
        return Start(header + 1, header, width, guessed)
    while first and not _is_title(grid, first - 1):
        first -= 1  # a faulty first row must be reported, not passed over
    return Start(first, None, shape.width)


class _Shape:
    """What a table's rows look like, judged by the later ones."""

    def __init__(self, grid: Grid) -> None:
        filled = [row for row in grid if any(row)]
        body = filled[len(filled) // 2 :]
        widths = Counter(map(used_width, body))
        self.width, self.widest = max(widths, key=lambda width: (widths[width], width)), max(widths)
        self.least = min(sum(map(bool, row)) for row in body if used_width(row) == self.width)
        columns = ([row[at] for row in body if len(row) > at and row[at]] for at in range(self.width))
        self.typed = [at for at, cells in enumerate(columns) if 2 * sum(map(_is_value, cells)) > len(cells)]

    def is_full(self, row: list[str]) -> bool:
        return sum(map(bool, row)) >= self.least and not row[0].endswith(":")

    def is_data(self, row: list[str]) -> bool:
        """It has a number or a date where the rows below do."""
        return self.is_full(row) and any(_is_value(row[at]) for at in self.typed if at < len(row))


def used_width(row: list[str]) -> int:
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def _named_header(top: Grid, shape: _Shape, wanted: Wanted) -> int | None:
    """The row with the most usual column names, unless data stands above it."""
    best, best_score = None, 1
    above = 0  # rows that could be data. One may be a header's upper row; export details end in a gap.
    for at, row in enumerate(top):
        if not any(row):
            above = 0
            continue
        ends = [row[column] for pair in end_columns(row) for column in pair]
        plain = bool(ends) and min(map(len, ends)) > 1  # source and target, rather than u and v
        is_data = shape.is_data(row) or (not plain and _is_known_pair(row, wanted))
        score = wanted.header_score(row) + 2 * bool(ends)
        if not is_data and above < 2 and score > best_score and (plain or score > 2 or not _recurs(top, at)):
            best, best_score, above = at, score, 0
        elif is_data and (best is not None or not shape.is_data(row)):
            break
        else:
            could_be_data = shape.is_full(row) and (wanted.known is None or any(wanted.are_known(row)))
            above += 2 if is_data else could_be_data
    return best


def _names_the_values(grid: Grid, at: int, shape: _Shape, wanted: Wanted) -> bool:
    """Whether a row has words above the numbers and dates, and is not just a faulty row of data."""
    row = grid[at]
    words = [row[column] if column < len(row) else "" for column in shape.typed if column or row[0]]
    if sum(map(bool, row)) < 2 or any(map(_NO_VALUE.fullmatch, words)) or any(map(is_date, row)):
        return False
    follows_row = at > 0 and shape.is_full(grid[at - 1])
    return any(map(is_known, words)) or not (follows_row or _recurs(grid, at) or _is_known_pair(row, wanted))


def _stands_apart(grid: Grid, first: int, wanted: Wanted) -> bool:
    """In a table of nothing but text: whether the first row is all strangers, and the rows below are not."""
    others = [row for row in grid[first + 1 :] if any(row)]
    if not others or _recurs(grid, first) or any(wanted.are_known(grid[first])):
        return False
    known = iter(wanted.are_known([cell for row in others for cell in row]))
    return wanted.header_score(grid[first]) > 0 or all(sum(islice(known, len(row))) >= 2 for row in others)


def _is_title(grid: Grid, at: int) -> bool:
    row = grid[at]
    if not any(row) or row[0].endswith(":"):
        return True
    return not any(row[1:]) and not _recurs(grid, at)


def _is_known_pair(row: list[str], wanted: Wanted) -> bool:
    return wanted.known is not None and sum(wanted.are_known(row[:2])) == 2


def _recurs(grid: Grid, at: int) -> bool:
    """Whether one of a row's cells comes again further down, as itself or as `node7` follows `node1`."""

    def stems(rows: Grid) -> set[str]:
        return {re.sub(r"(\d+|[_ -][A-Za-z])$", "#", cell) for row in rows for cell in row if cell}

    return bool(stems([grid[at]]) & stems(grid[at + 1 :]))


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _DATE.fullmatch(cell))
