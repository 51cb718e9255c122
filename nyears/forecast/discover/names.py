"""Names that a user typed, as a snapshot's nodes."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from nyears.common.arrays import texts
from nyears.common.errors import NYearsError
from nyears.common.progress import note
from nyears.graph.names import UNKNOWN
from nyears.graph.snapshot import Snapshot
from nyears.graph.time import format_date
from nyears.io import ReadOptions, as_names, read_table
from nyears.io.account import Account
from nyears.io.blocks import read_blocks, whole_text
from nyears.io.names import cell_text

Names = str | int | Iterable[Any]
TABLES = (".parquet", ".xlsx", ".xls", ".ods")


def read_names(file: str | Path, options: ReadOptions) -> list[str]:
    """A text file's lines, less any CSV quotes around them, or the first column of one of `TABLES`."""
    path, account = Path(file).expanduser(), Account(str(file), place="line")
    if path.suffix.lower() in TABLES:
        table = read_table(path)
        # A sheet may have no header, so its first cell is a name like any other.
        lines = table.column_names[: path.suffix.lower() != ".parquet"] + as_names(table[0]).to_pylist()
    else:
        text = whole_text(read_blocks(path, account, options.encoding))
        lines = [
            line[1:-1].replace('""', '"') if line[:1] == line[-1:] == '"' else line
            for line in map(str.strip, text.split("\n"))
        ]
    names = [name for name in as_names(texts(lines), fold_case=options.fold_case).to_pylist() if name]
    if not names:
        raise account.error("there are no names in it")
    return names


def named_nodes(snapshot: Snapshot, given: Names) -> np.ndarray:
    """The nodes with these names, all of which must be known. A name on both sides means the source."""
    names, left, right = _look_up(snapshot, given)
    nodes = np.where(left == UNKNOWN, right, left)
    if (nodes == UNKNOWN).any():
        raise NYearsError(missing(snapshot, names[np.argmax(nodes == UNKNOWN)]))
    if (twice := (nodes != right) & (right != UNKNOWN)).any():
        note(f"Note: {names[np.argmax(twice)]!r} is a name on both sides; taking the source")
    return _distinct(snapshot, nodes)


def listed_nodes(snapshot: Snapshot, first: Names, second: Names) -> tuple[np.ndarray, np.ndarray]:
    """The known nodes of two lists. If there are sides: sources then targets, or plainly the reverse."""
    (names, left, right), (other_names, other_left, other_right) = (
        _look_up(snapshot, given) for given in (first, second)
    )
    as_given, swapped = (
        min(np.mean(nodes != UNKNOWN) for nodes in lists)
        for lists in ((left, other_right), (right, other_left))
    )
    if swapped > 2 * as_given:  # by a wide margin, as both sides may be numbered from 1
        left, other_right = right, other_left
    return _known(snapshot, names, left, "first"), _known(snapshot, other_names, other_right, "second")


def _look_up(snapshot: Snapshot, given: Names) -> tuple[list[str], np.ndarray, np.ndarray]:
    values = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not values:
        raise NYearsError("a list of nodes is empty")
    names = as_names(texts(map(cell_text, values)), fold_case=snapshot.graph.fold_case)
    return names.to_pylist(), snapshot.graph.find(names), snapshot.graph.find(names, right=True)


def _known(snapshot: Snapshot, names: list[str], nodes: np.ndarray, which: str) -> np.ndarray:
    unknown = np.flatnonzero(nodes == UNKNOWN)
    if len(unknown):
        example = missing(snapshot, names[unknown[0]])
        if len(unknown) == len(names):
            raise NYearsError(f"no name in the {which} list can be used: {example}")
        note(f"Note: leaving out {len(unknown):,} of the {len(names):,} names in the {which} list: {example}")
    return _distinct(snapshot, nodes[nodes != UNKNOWN])


def _distinct(snapshot: Snapshot, nodes: np.ndarray) -> np.ndarray:
    return snapshot.number(nodes[np.sort(np.unique(nodes, return_index=True)[1])])


def missing(snapshot: Snapshot, name: str) -> str:
    """Says that a name is unknown, and which known names are most like it."""
    known = snapshot.graph.names.to_pylist()
    if name in known:
        return f"{name!r} is on the wrong side of this two-sided graph"
    by_folded = {other.casefold(): other for other in known}
    near = [by_folded[match] for match in get_close_matches(name.casefold()[:200], by_folded)]
    hint = f"; did you mean {', '.join(map(repr, near))}?" if near else ""
    return f"{name!r} is not in the graph as of {format_date(snapshot.cutoff - 1)}{hint}"
