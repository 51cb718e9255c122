"""Excel and OpenDocument workbooks, as tables of text."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import BadZipFile, ZipFile

from nyears.io.account import Account
from nyears.io.header import Grid, Wanted, find_start, used_width
from nyears.io.names import cell_text
from nyears.io.sheet import SAMPLE_ROWS, Sheet, grid_table, table_sheet

MOST_EMPTY_CELLS = 10_000_000


def workbook_sheet(path: Path, account: Account, wanted: Wanted) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            grid = _chosen_cells(book, _sprawling(path), account, wanted)
    except CalamineError as error:
        raise account.error(f"it cannot be read as a workbook ({error}); if it is a zip, unpack it") from None
    start, header = find_start(grid[:SAMPLE_ROWS], wanted, account)
    top = start - bool(header)
    for at in (at for at in range(top) if any(grid[at])):
        account.leave_out("title", [at + 1], [" ".join(grid[at]).strip()])
    rows = {at + 1: grid[at] for at in range(start, len(grid)) if not header or grid[at] != grid[top]}
    account.leave_out("repeated header", [at + 1 for at in range(start, len(grid)) if at + 1 not in rows])
    width = max(map(used_width, grid[top:]))
    table = grid_table(list(rows.values()), width).rename_columns(grid[top][:width])
    return table_sheet(table, account, headed=bool(header), lines=list(rows))


def _chosen_cells(book: Any, sprawling: dict[str, str], account: Account, wanted: Wanted) -> Grid:
    def cells(name: str, rows: int | None = None) -> Grid:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        return [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=rows)]

    only = book.sheet_names[0] if len(book.sheet_names) == 1 else ""  # ranking it would load it twice
    asked = (wanted.options.sheet or only).casefold()
    names = [name for name in book.sheet_names if name.casefold() == asked]
    if not names and (wanted.pairs or not asked):
        ranks = {name: _rank(cells(name, 20), wanted) for name in book.sheet_names if name not in sprawling}
        ranks |= dict.fromkeys(sprawling, 1.5)  # unseen, so it beats only notes
        names = [name for name in ranks if ranks[name] == max(ranks.values())]
        if sum(map(bool, ranks.values())) > 1:
            account.notes.append(f"only the sheet {names[0]!r} was read; --sheet names another")
    if len(names) != 1:
        raise account.error(f"choose one of its sheets with --sheet: {str(book.sheet_names)[1:-1]}")
    if corner := sprawling.get(names[0]):
        limit = f"the limit of {MOST_EMPTY_CELLS:,} empty cells"
        raise account.error(f"the sheet {names[0]!r} reaches {corner}, past {limit}; delete its stray cells")
    account.format = f"workbook, sheet {names[0]!r}"
    return cells(names[0])


def _rank(top: Grid, wanted: Wanted) -> float:
    """A sheet with a header beats one with a table, which beats one with notes."""
    rows = [row for row in top if sum(map(bool, row)) > 1]
    return any(map(any, top)) + bool(rows) + any(wanted.score(row) > 1 for row in rows)


def _sprawling(path: Path) -> dict[str, str]:
    """The far corner of each .xlsx sheet that is nearly all gaps. calamine would give every gap memory."""
    corners = {}
    with suppress(BadZipFile, KeyError, ParseError), ZipFile(path) as package:
        links = fromstring(package.read("xl/_rels/workbook.xml.rels"))
        parts = {link.get("Id"): link.attrib["Target"] for link in links}
        for sheet in fromstring(package.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            part = parts[next(value for name, value in sheet.items() if name.endswith("}id"))]
            xml = package.read(part[1:] if part.startswith("/") else f"xl/{part}")
            letters = re.findall(rb' r="([A-Z]+)\d+"[^>/]*>', xml)  # of the cells that hold something
            if last := re.match(rb'(?s).* r="[A-Z]+(\d+)"[^>/]*>', xml):
                widest = max({*letters}, key=lambda name: (len(name), name))
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(widest[::-1]))
                if columns * int(last[1]) > MOST_EMPTY_CELLS + 4 * len(letters):
                    corners[sheet.attrib["name"]] = (widest + last[1]).decode()
    return corners
