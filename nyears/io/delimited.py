"""CSV and its relatives. Arrow parses the regular blocks, on threads; the others go record by record."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, islice

import numpy as np
import pyarrow as pa
from pyarrow import csv

from nyears.common.arrays import texts, whole
from nyears.common.threads import ordered_map
from nyears.io.account import Account, LeftOut
from nyears.io.blocks import Block
from nyears.io.dialect import SEPARATORS, Dialect, Record, has_comment, is_remark, sniff
from nyears.io.formulas import unescaped
from nyears.io.header import Grid, Wanted, find_start, used_width
from nyears.io.sheet import SAMPLE_ROWS, Rows, Sheet, grid_table, numbered_columns, without_empty
from nyears.io.words import end_columns

GUESSED_HEADER = "the first row was taken for a header; if it is not one, pass --no-header"


def delimited_sheet(first: Block, others: Iterator[Block], account: Account, wanted: Wanted) -> Sheet:
    lines = first.data.decode().split("\n")[:-1]
    dialect = sniff(lines, wanted)
    account.format, account.place = f"text separated by {SEPARATORS.get(dialect.separator, 'a sign')}", "line"
    records, grid = _first_rows(lines, dialect)
    if not any(map(any, grid)):
        raise account.error("the file has no rows")
    start = find_start(grid, wanted)
    if start.guessed:
        account.note(GUESSED_HEADER)
    if start.header_row is None:
        skipped = min(record.line for record in records if record.problem or record is records[start.first])
        in_comment = skipped and wanted.options.header is None
        header = _header_in_comment(lines[skipped - 1], dialect, start.width) if in_comment else None
        titles = range(skipped)
    else:
        skipped = records[start.first].line if start.first < len(records) else len(lines)
        header = unescaped(texts([*grid[start.header_row], *[""] * start.width][: start.width])).to_pylist()
        titles = range(records[start.header_row].line)
    account.leave_out(*above_table({at + 1: lines[at] for at in titles}))

    sample = [record for record in records[start.first :] if record.cells]
    cells = max([start.width, *(len(record.cells) for record in sample[-1:])])
    padded = any(f"{dialect.separator} " in lines[record.line] for record in sample)
    parser = _Parser(dialect, start.width, cells, padded)
    rest = Block(first.data.split(b"\n", skipped)[-1], first.lines[skipped:])

    def read(columns: list[int], names: list[int], size: int) -> Iterator[Rows]:
        for rows, left_out in ordered_map(parser.parse, chain([rest], others)):
            account.leave_out(*left_out)
            yield Rows(rows.table.select(columns), rows.lines)

    return Sheet(account, header, grid_table(list(filter(any, grid[start.first :])), start.width), read)


def _first_rows(lines: list[str], dialect: Dialect) -> tuple[list[Record], Grid]:
    """The first records that are not comments, and their stripped cells."""
    uncommented = (record for record in dialect.records(lines) if record.problem != "comment")
    records = list(islice(dropwhile(lambda record: not lines[record.line].strip(), uncommented), SAMPLE_ROWS))
    widest = max((used_width(record.cells) for record in records[len(records) // 2 :]), default=0)
    return records, [
        [] if is_remark(lines[line]) and used_width(cells) != widest else [cell.strip() for cell in cells]
        for line, cells, _ in records
    ]


def above_table(lines: dict[int, str]) -> Iterator[LeftOut]:
    for number, text in lines.items():
        reason = "comment" if is_remark(text) else "title" if text.strip(" \t,;") else "empty"
        yield LeftOut(reason, [number], [text])


def _header_in_comment(line: str, dialect: Dialect, width: int) -> list[str] | None:
    """SNAP's `# FromNodeId ToNodeId`."""
    cells = [cell.strip() for cell in next(dialect.records([line.lstrip("#%/ \t")])).cells]
    return cells if len(cells) == width and end_columns(cells) else None


@dataclass(frozen=True)
class _Parser:
    dialect: Dialect
    width: int
    cells: int  # in a usual line, which may end in spare separators
    padded: bool  # spaces follow separators, and Arrow would not see a quote after them

    def parse(self, block: Block) -> tuple[Rows, list[LeftOut]]:
        table = self._regular(block)
        rows, left_out = (Rows(table, block.lines), []) if table else self._irregular(block)
        if b"'" in block.data:
            columns = [unescaped(whole(column)) for column in rows.table.columns]
            rows = Rows(pa.Table.from_arrays(columns, rows.table.column_names), rows.lines)
        rows, empty = without_empty(rows)
        return rows, [*left_out, empty]

    def _regular(self, block: Block) -> pa.Table | None:
        """The block's table if each line is one row of the usual width, which gives each row's line."""
        data, separator = block.data, self.dialect.separator
        if has_comment(data):
            return None
        if separator == " " and (b"\t" in data or b"  " in data or b"\n " in data or data.startswith(b" ")):
            return None
        if b'"' in data and (
            data.count(b'"', data.rfind(b"\n", 0, -1) + 1) % 2
            or (self.padded and f'{separator} "'.encode() in data)
        ):
            return None
        names = numbered_columns(self.cells)
        try:
            table = csv.read_csv(
                pa.BufferReader(data),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                csv.ParseOptions(
                    delimiter=separator, quote_char=self.dialect.quoted and '"', ignore_empty_lines=False
                ),
                csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        spare = Rows(table.select(range(self.width, self.cells)), block.lines)
        if len(table) != len(block.lines) or (self.cells > self.width and len(without_empty(spare)[0].lines)):
            return None
        return table.select(range(self.width))

    def _irregular(self, block: Block) -> tuple[Rows, list[LeftOut]]:
        lines = block.data.decode().split("\n")[:-1]
        kept, left_out = [], []
        for record in self.dialect.records(lines):
            if record.problem is None and len(record.cells) == self.width:
                kept.append(record)
            elif entry := self._fault(record, lines[record.line], block.lines[record.line]):
                left_out.append(entry)
            else:
                kept.append(record)
        numbers = np.array([record.line for record in kept], np.int64) + block.lines.start
        return Rows(grid_table([record.cells for record in kept], self.width), numbers), left_out

    def _fault(self, record: Record, line: str, number: int) -> LeftOut | None:
        width = used_width(record.cells)
        if is_remark(line) and len(record.cells) != self.cells:
            return LeftOut("comment", [number], [line])
        if record.problem:
            return LeftOut(record.problem, [number], [line], bad=True)
        if width > self.width:
            advice = f"the table has {self.width} columns, so put quotes around text that holds the separator"
            return LeftOut("too many cells", [number], [line], bad=True, advice=advice)
        return None
