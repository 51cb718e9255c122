"""CSV and its relatives. Arrow parses the regular blocks, on threads; `csv` takes the others row by row."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from nyears.common.arrays import texts, to_numpy, whole
from nyears.common.threads import ordered_map
from nyears.io.account import Account
from nyears.io.blocks import LONGEST_LINE, Block
from nyears.io.csv_text import unescaped
from nyears.io.header import NAMED, Wanted, find_start, used_width, usual_width
from nyears.io.names import is_blank
from nyears.io.sheet import MOST_COLUMNS, SAMPLE_ROWS, Sheet, grid_table, numbered_columns, with_lines
from nyears.io.words import end_columns

_NONE = "\x01"  # separates nothing, since no text holds it
# In order of preference: `Smith, J.;Lee, A.` is split at the semicolon.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", "::": "'::'", " ": "spaces"}
_MARKS = ("#", "%", "//", "```")  # of a comment, if the line does not fit the table: `#hashtag` is a name
_COMMENT = re.compile(r"(#+|%+|//)(\s|$)|```|%%")
_COMMENT_LINE = re.compile(f"\n(?:{_COMMENT.pattern})".encode())


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True

    def records(self, lines: list[str]) -> Iterator[tuple[int, list[str] | None]]:
        """Each one's first line and its cells. A comment has none, and an unclosed quote gives None."""
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        at = 0
        while at < len(lines):
            line, length = lines[at], 1
            if line.startswith(_MARKS) and _COMMENT.match(line):
                yield at, []
            elif self.quoted and '"' in line:
                cells = next(reader := self._reader([line, ""], strict=False))
                try:  # a quoted cell may span lines, but a stray quote must spoil its own line only
                    if reader.line_num > 1:
                        reader = self._reader(map(lines.__getitem__, range(at, len(lines))), strict=True)
                        cells, length = next(reader), reader.line_num
                except csv.Error:
                    cells = None
                yield at, cells
            elif line.strip():
                yield at, re.findall("[^ \t]+", line) if self.separator == " " else line.split(self.separator)
            at += length

    def _reader(self, lines: Any, strict: bool) -> Any:
        lines = (line.replace("\t", " ").strip() if self.separator == " " else line for line in lines)
        ended = (f"{line}\n" for line in lines)
        return csv.reader(ended, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def fit(self, lines: list[str], wanted: Wanted) -> tuple[float, ...]:
        """Best is a separator that gives a header and, failing that, the most rows of one width."""
        filled = (cells[:MOST_COLUMNS] for _, cells in self.records(lines) if cells and any(cells))
        rows = list(islice(filled, SAMPLE_ROWS))
        later, overall = _regularity(rows[len(rows) // 2 :]), _regularity(rows)
        scores = [wanted.score(row) for row in rows[:20] if len(row) > 1 or self.separator == _NONE] or [0]
        if self.separator == _NONE:
            return 0.5 * (max(scores) >= NAMED), False, -1
        if self.separator == " ":  # names and titles hold spaces too, so these need more proof
            numbers = overall == 1 and all(cell.isdigit() for row in rows for cell in row)
            mixed = numbers and any(" " in line.strip() for line in lines[-len(rows) - 1 :])  # with tabs
            return mixed or (overall > 0.9 and scores[0] > 1 and bool(end_columns(rows[0]))), False, later / 2
        splits_members = self.separator == wanted.options.split
        return later > 0 and max(scores) > 1, later > 0.5, later, not splits_members, overall


def _regularity(rows: list[list[str]]) -> float:
    """The share of the rows that have the commonest width, of two cells or more."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0) / max(len(rows), 1)


def _sniff(lines: list[str], wanted: Wanted) -> _Dialect:
    if stated := re.fullmatch(r'"?sep=(.)"?', lines[0]):
        return _Dialect(stated[1])
    # Tab-separated exports do not quote, and their titles may start with a quotation.
    bare = any(re.search(r'(^|\t)"[^"\t]*"[^"\t]', line) for line in lines[:SAMPLE_ROWS])
    numbered = any(re.match(r"\d+::", line) for line in lines[:3])  # in names, `::` is no separator
    separators = [each for each in (*_SEPARATORS, _NONE) if numbered or each != "::"]
    dialects = [_Dialect(each, each != "::" and not (bare and each == "\t")) for each in separators]
    return max(dialects, key=lambda dialect: dialect.fit(lines, wanted))


def delimited_sheet(blocks: Iterator[Block], account: Account, wanted: Wanted) -> Sheet:
    first = next(blocks)
    lines = first.data.decode().split("\n")[:-1]
    dialect = _sniff(lines, wanted)
    account.format = f"text separated by {_SEPARATORS.get(dialect.separator, 'line ends')}"
    rows = _first_rows(lines, dialect)
    start, header = find_start(grid := list(rows.values()), wanted, account)
    top, skipped = ([*rows, len(lines)][at] for at in (start - bool(header), start))
    for number, line in zip(first.lines, lines[:top], strict=False):
        if line.strip(" \t,;"):
            account.leave_out("comment" if line.startswith(_MARKS) else "title", [number], [line])
    sample = list(filter(any, grid[start:]))
    width = len(header) if header else usual_width(sample)
    if not header and top and wanted.options.header is None:  # SNAP's `# FromNodeId ToNodeId`
        above = next(iter(_first_rows([lines[top - 1].lstrip("#%/ \t")], dialect).values()), [])
        header = above if len(above) == width and end_columns(above) else None
    header = header and unescaped(texts(header)).to_pylist()
    padded = any(f"{dialect.separator} " in lines[at] for at in rows)
    parser = _Parser(dialect, account, header, width, max([width, *map(len, sample[-1:])]), padded)
    rest = Block(first.data.split(b"\n", skipped)[-1], first.lines[skipped:])

    def read(columns: list[int], *_: object) -> Iterator[pa.Table]:
        return (table.select([*columns, -1]) for table in ordered_map(parser.parse, chain([rest], blocks)))

    return Sheet(account, header, grid_table(sample, width), read)


def _first_rows(lines: list[str], dialect: _Dialect) -> dict[int, list[str]]:
    """Their stripped cells by line, without comments, and with one empty row for each gap."""
    records = list(islice((record for record in dialect.records(lines) if record[1] != []), SAMPLE_ROWS))
    usual, rows = max((used_width(cells or []) for _, cells in records[len(records) // 2 :]), default=0), {}
    for at, cells in records:
        if used_width(cells or []) == usual or not lines[at].lstrip().startswith(_MARKS):
            rows[at] = [cell.strip() for cell in cells or [lines[at], "?"]]  # an unclosed quote is no title
            if at + 1 < len(lines) and not lines[at + 1].strip():
                rows[at + 1] = []
    return rows


@dataclass(frozen=True)
class _Parser:
    dialect: _Dialect
    account: Account
    header: list[str] | None
    width: int
    cells: int  # in a usual line, which may end in spare separators
    padded: bool  # spaces follow separators, and Arrow would not see a quote after them

    @property
    def ends_in_list(self) -> bool:
        """JODIE's `comma_separated_list_of_features` is one heading for all the remaining cells."""
        return bool(self.header and re.search("list_of|features$", self.header[-1]))

    def parse(self, block: Block) -> pa.Table:
        table, lines = self._regular(block) or self._irregular(block)
        if b"'" in block.data:
            columns = [unescaped(whole(column)) for column in table.columns]
            table = pa.Table.from_arrays(columns, table.column_names)
        if len(rows := with_lines(table, lines, self.header)) < len(table):
            filled, kept = (to_numpy(each["line"]) for each in (with_lines(table, lines), rows))
            self.account.leave_out("repeated header", np.setdiff1d(filled, kept))
        return rows

    def _regular(self, block: Block) -> tuple[pa.Table, Any] | None:
        """The block's table if each line that is not empty is one row of the usual width."""
        data, separator, names = block.data, self.dialect.separator, numbered_columns(self.cells)
        if separator == "::":
            data, separator = data.replace(b"::", _NONE.encode()), _NONE
        if (
            (any(mark[0].encode() in data for mark in _MARKS) and _COMMENT_LINE.search(b"\n" + data))
            or (separator == " " and (b"\t" in data or b"  " in data or b"\n " in data or data[:1] == b" "))
            or data.count(b'"', data.rfind(b"\n", 0, -1) + 1) % 2
            or (self.padded and b'"' in data and f'{separator} "'.encode() in data)
        ):
            return None
        read = arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1)
        parse = arrow_csv.ParseOptions(delimiter=separator, quote_char=self.dialect.quoted and '"')
        text = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_utf8()), check_utf8=False)
        try:
            table = arrow_csv.read_csv(pa.BufferReader(data), read, parse, text)
        except pa.ArrowInvalid:
            return None
        lines: Any = block.lines
        if len(table) != len(lines):
            ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
            lines = np.flatnonzero(np.diff(ends, prepend=-1) > 1) + lines.start
        fits = self.ends_in_list or all(is_blank(spare).all() for spare in table.columns[self.width :])
        return (table.select(range(self.width)), lines) if fits and len(table) == len(lines) else None

    def _irregular(self, block: Block) -> tuple[pa.Table, Any]:
        lines, rows = block.data.decode().split("\n")[:-1], {}
        for at, cells in self.dialect.records(lines):
            place = [block.lines[at]], [lines[at]]
            if cells and len(cells) == self.width:
                rows[block.lines[at]] = cells
            elif lines[at].lstrip().startswith(_MARKS) and len(cells or []) != self.cells:
                self.account.leave_out("comment", *place)
            elif cells is None:
                self.account.leave_out("unclosed quote", *place, "mend it")
            elif used_width(cells) > self.width and not self.ends_in_list:
                advice = f"the table has {self.width} columns, so quote text that holds the separator"
                self.account.leave_out("too many cells", *place, advice)
            else:
                rows[block.lines[at]] = cells
        return grid_table(list(rows.values()), self.width), list(rows)
