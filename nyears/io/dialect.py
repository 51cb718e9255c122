"""How a text file separates and quotes its cells, and its records with their line numbers."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from nyears.io.blocks import LONGEST_LINE
from nyears.io.header import Wanted, used_width
from nyears.io.sheet import SAMPLE_ROWS
from nyears.io.words import end_columns

# In order of preference: `Smith, J.;Lee, A.` is split at the semicolon.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_COMMENT = re.compile(r"(#+|%+|//)(\s|$)|```|%%")
_COMMENT_LINE = re.compile(f"\n(?:{_COMMENT.pattern})".encode())
_MARKS = ("#", "%", "//", "```")


class Record(NamedTuple):
    line: int  # where it starts, from 0
    cells: list[str]
    problem: str | None = None  # "comment" or "unclosed quote"


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True

    def records(self, lines: list[str]) -> Iterator[Record]:
        """A quoted cell may span lines; a stray quote spoils its own line only."""
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        at = 0
        while at < len(lines):
            line, length = lines[at], 1
            if line.startswith(_MARKS) and _COMMENT.match(line):
                yield Record(at, [], "comment")
            elif not self.quoted or '"' not in line:
                yield Record(at, line.split(self.separator) if self.separator != " " else _words(line))
            else:
                probe = self._reader([line, ""], strict=False)
                cells = next(probe)
                try:
                    if probe.line_num > 1:
                        reader = self._reader(map(lines.__getitem__, range(at, len(lines))), strict=True)
                        cells, length = next(reader), reader.line_num
                    yield Record(at, cells)
                except csv.Error:
                    yield Record(at, [], "unclosed quote")
            at += length

    def _reader(self, lines: Any, strict: bool) -> Any:
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        ended = (f"{line}\n" for line in lines)
        return csv.reader(ended, delimiter=self.separator, skipinitialspace=True, strict=strict)


def has_comment(data: bytes) -> bool:
    return any(mark[0].encode() in data for mark in _MARKS) and bool(_COMMENT_LINE.search(b"\n" + data))


def is_remark(line: str) -> bool:
    """Whether a line that does not fit the table is a comment. One that fits may start with `#hashtag`."""
    return line.lstrip().startswith(_MARKS)


def sniff(lines: list[str], wanted: Wanted) -> Dialect:
    """The separator that gives a usual header or, failing that, the most rows of one width."""
    if stated := re.fullmatch(r'"?sep=(.)"?', lines[0]):
        return Dialect(stated[1])
    # Tab-separated exports do not quote, and their titles may start with a quotation.
    bare = any(re.search(r'(^|\t)"[^"\t]*"[^"\t]', line) for line in lines[:SAMPLE_ROWS])
    dialects = [Dialect(separator, quoted=not (bare and separator == "\t")) for separator in SEPARATORS]
    return max(dialects, key=lambda dialect: _fit(dialect, lines, wanted))


def _fit(dialect: Dialect, lines: list[str], wanted: Wanted) -> tuple[float, ...]:
    records = islice((record for record in dialect.records(lines) if used_width(record.cells)), SAMPLE_ROWS)
    rows = [record.cells for record in records]
    later, overall = _regularity(rows[len(rows) // 2 :]), _regularity(rows)
    if dialect.separator == " ":  # names and titles hold spaces too, so these need more proof
        numbers = overall == 1 and all(cell.isdigit() for row in rows for cell in row)
        mixed = numbers and any(" " in line.strip() for line in lines[-len(rows) :])  # with tabs
        return mixed or (any(map(end_columns, rows[:1])) and overall > 0.9), False, later / 2
    headed = later > 0 and any(len(row) > 1 and wanted.header_score(row) > 1 for row in rows[:20])
    return headed, later > 0.5, later, dialect.separator != wanted.options.split, overall


def _regularity(rows: list[list[str]]) -> float:
    """The share of the rows that have the commonest width, of two cells or more."""
    widths = Counter(map(len, rows))
    return max((count / len(rows) for width, count in widths.items() if width > 1), default=0)


def _words(line: str) -> list[str]:
    return [word for word in line.replace("\t", " ").split(" ") if word]
