"""Excel workbooks and JSON records, as tables of text."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from nyears.io.account import Account, LeftOut
from nyears.io.blocks import Block
from nyears.io.delimited import GUESSED_HEADER, above_table
from nyears.io.header import Grid, Wanted, find_start, used_width
from nyears.io.sheet import SAMPLE_ROWS, Sheet, grid_table, table_sheet

# Numbers keep their digits, since they may be names.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode


def workbook_sheet(path: Path, account: Account, wanted: Wanted) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            cells = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
    except CalamineError as error:
        raise account.error(
            f"this is not a workbook that can be read ({error}); if it is a zip, unpack it"
        ) from None
    grids = {name: [[_cell_text(cell) for cell in row] for row in rows] for name, rows in cells.items()}
    name = _choose_sheet(grids, account, wanted)
    account.format = f"workbook, sheet {name!r}"
    grid = grids[name]
    start = find_start(grid[:SAMPLE_ROWS], wanted)
    if start.guessed:
        account.note(GUESSED_HEADER)
    titles = {at + 1: " ".join(grid[at]).strip() for at in range(start.first) if at != start.header_row}
    account.leave_out(*above_table(titles))
    width = max(start.width, *map(used_width, grid[start.first :]), 1)
    table = grid_table(grid[start.first :], width)
    if start.header_row is not None:
        table = table.rename_columns(grid[start.header_row][:width])
    lines = range(start.first + 1, len(grid) + 1)
    return table_sheet(table, account, headed=start.header_row is not None, lines=lines)


def _choose_sheet(grids: dict[str, Grid], account: Account, wanted: Wanted) -> str:
    names = [name for name, grid in grids.items() if any(map(any, grid[:SAMPLE_ROWS]))]
    if not names:
        raise account.error("the workbook is empty")
    asked = wanted.options.sheet
    if given := [name for name in names if asked and name.casefold() == asked.casefold()]:
        return given[0]
    tables = [name for name in names if any(sum(map(bool, row)) > 1 for row in grids[name][:SAMPLE_ROWS])]
    headed = [name for name in tables if any(wanted.header_score(row) > 1 for row in grids[name][:20])]
    likely = headed or tables or names
    if len(likely) > 1 or (asked and not wanted.pairs):
        raise account.error(f"choose one of its sheets with --sheet: {', '.join(map(repr, names))}")
    if len(names) > 1:
        account.note(f"only the sheet {likely[0]!r} was read; --sheet names another")
    return likely[0]


def _cell_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def json_sheet(blocks: Iterable[Block], account: Account) -> Sheet:
    """JSON Lines, or one JSON list. A record is an object or a list."""
    text = b"".join(block.data for block in blocks).decode()
    try:
        document = _decode(text)
    except (ValueError, RecursionError):
        document = None
    if isinstance(document, list) and all(isinstance(record, dict | list) for record in document):
        account.format, account.place = "JSON", "record"
        records = dict(enumerate(document, 1))
    else:
        account.format, account.place = "JSON Lines", "line"
        records = _json_lines(text, account)
    headed = any(isinstance(record, dict) for record in records.values())
    rows = [record if isinstance(record, dict) else dict(enumerate(record)) for record in records.values()]
    keys = dict.fromkeys(name for row in rows for name in row)
    if not keys:
        raise account.error("it holds no JSON records; write one object a line, or a list of objects")
    columns = [_json_column([row.get(name) for row in rows]) for name in keys]
    table = pa.Table.from_arrays(columns, list(map(str, keys)))
    return table_sheet(table, account, headed=headed, lines=np.array(list(records)))


def _json_lines(text: str, account: Account) -> dict[int, Any]:
    records = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith("```"):
            continue
        try:
            record = _decode(line)
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, dict | list):
            records[number] = record
        else:
            account.leave_out(LeftOut("not a JSON record", [number], [line], bad=True))
    return records


def _json_column(values: list[Any]) -> pa.Array:
    def text(value: Any) -> str | None:
        if isinstance(value, str):
            return value.encode(errors="replace").decode()  # JSON can spell half a character
        return None if value is None else json.dumps(value, ensure_ascii=False)

    if not any(isinstance(value, list) for value in values):
        return pa.array(map(text, values), pa.large_string())
    lists = (
        [text(item) for item in value] if isinstance(value, list) else value and [text(value)]
        for value in values
    )
    return pa.array([members or None for members in lists], pa.list_(pa.large_string()))
