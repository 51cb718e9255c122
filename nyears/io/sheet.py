"""A table of any format, opened: its column names, and its rows a part at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from nyears.common.arrays import from_numpy, texts
from nyears.io.account import Account, LeftOut, Lines, lines_at
from nyears.io.names import is_blank

SAMPLE_ROWS = 300


class Rows(NamedTuple):
    table: pa.Table
    lines: Lines


# From the columns wanted, those of them that hold names, and about how many rows to give at a time.
Reader = Callable[[list[int], list[int], int], Iterable[Rows]]


@dataclass
class Sheet:
    account: Account
    header: list[str] | None
    sample: pa.Table  # the first rows
    reader: Reader
    total: int | None = None
    defaults: dict[str, Any] = field(default_factory=dict)  # options that the format itself settles
    nodes: pa.Array | None = None  # names that the format lists apart from its links

    @property
    def width(self) -> int:
        return self.sample.num_columns

    def label(self, column: int) -> str:
        return (self.header and self.header[column]) or f"column {column + 1}"

    def read(self, columns: Sequence[int], names: Sequence[int] = (), size: int = 1 << 21) -> Iterator[Rows]:
        """The rows that are not empty, in parts of at most `size`. `names` may come dictionary-encoded."""
        held: list[Rows] = []
        for rows in self.reader(list(columns), list(names), size):
            for start in range(0, len(rows.lines), size):
                part = Rows(rows.table.slice(start, size), rows.lines[start : start + size])
                if sum(len(each.lines) for each in held) + len(part.lines) > size:
                    yield _joined(held)
                    held = []
                held.append(part)
        if held:
            yield _joined(held)


def table_sheet(
    table: pa.Table, account: Account, *, headed: bool = True, lines: Lines | None = None
) -> Sheet:
    """A table that is already in memory."""

    def read(columns: list[int], names: list[int], size: int) -> Iterator[Rows]:
        account.leave_out(empty)
        yield Rows(rows.table.select(columns), rows.lines)

    rows, empty = without_empty(Rows(table, range(1, len(table) + 1) if lines is None else lines))
    header = [name.strip() for name in table.column_names] if headed else None
    return Sheet(account, header, rows.table.slice(0, SAMPLE_ROWS), read, len(rows.table))


def grid_table(cells: Sequence[Sequence[str]], width: int) -> pa.Table:
    """Rows of text as a table. Short rows end in empty cells."""
    columns = [texts(row[column] if column < len(row) else "" for row in cells) for column in range(width)]
    return pa.Table.from_arrays(columns, numbered_columns(width))


def numbered_columns(width: int) -> list[str]:
    return [f"column_{column + 1}" for column in range(width)]


def without_empty(rows: Rows) -> tuple[Rows, LeftOut]:
    empty = np.ones(len(rows.table), bool)
    for column in rows.table.columns:
        if empty.any():
            empty &= is_blank(column)
    return without(rows, empty), LeftOut("empty", lines_at([rows.lines], np.flatnonzero(empty)))


def without(rows: Rows, unwanted: np.ndarray) -> Rows:
    if not unwanted.any():
        return rows
    return Rows(rows.table.filter(from_numpy(~unwanted)), lines_at([rows.lines], np.flatnonzero(~unwanted)))


def _joined(parts: list[Rows]) -> Rows:
    table = pa.concat_tables([part.table for part in parts])
    first, last = int(parts[0].lines[0]), int(parts[-1].lines[-1])
    if last - first + 1 == len(table):
        return Rows(table, range(first, last + 1))
    return Rows(table, lines_at([part.lines for part in parts], np.arange(len(table))))
