"""The products, groups and queries tables, checked and numbered."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.errors import NYearsError
from nyears.graph.lists import Lists
from nyears.graph.names import UNKNOWN, find_names
from nyears.io import as_names, read_table

EXTENSIONS = (".parquet", ".csv", ".tsv", ".csv.gz", ".tsv.gz")
TEXT_COLUMNS = ("product_text", "product_name", "product_short_description", "product_description")
# Each table has one of these, which shows where its header is.
HEADINGS = ("product_id", "product_node_id", "outfit_id", "products", "incomplete_outfit")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")


def find_file(folder: Path, stem: str) -> Path | None:
    found = [path for extension in EXTENSIONS if (path := folder / f"{stem}{extension}").is_file()]
    if len(found) > 1:
        raise NYearsError(f"{folder} has both {found[0].name} and {found[1].name}; keep one")
    return found[0] if found else None


def examples(names: pa.Array) -> str:
    """A few of the distinct `names`, for a message."""
    distinct = names.unique()
    shown = ", ".join(repr(name) for name in distinct[:5].to_pylist())
    return shown if len(distinct) <= 5 else f"{shown} and {len(distinct) - 5:,} more"


def refuse_repeats(ids: pa.Array, label: str) -> None:
    counts = ids.value_counts()
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    if len(repeated):
        raise NYearsError(f"{label}: product ids are repeated: {examples(repeated)}")


def node_numbers(ids: pa.Array, wanted: pa.Array, label: str, node_type: str = "product") -> np.ndarray:
    numbers = find_names(ids, wanted)
    if (numbers == UNKNOWN).any():
        raise NYearsError(f"{label}: unknown {node_type} ids: {examples(wanted.filter(numbers == UNKNOWN))}")
    return numbers


@dataclass(frozen=True)
class NamedTable:
    """A table, and what to call it in a message."""

    table: pa.Table
    label: str

    @classmethod
    def read(cls, data: Any, role: str) -> Self:
        table = read_table(data, HEADINGS)
        names = ["_".join(name.lower().split()) for name in table.column_names]
        return cls(table.rename_columns(names), str(data) if isinstance(data, str | Path) else role)

    def __contains__(self, name: str) -> bool:
        return name in self.table.column_names

    def column(self, name: str) -> pa.Array:
        if self.table.column_names.count(name) != 1:
            columns = examples(pa.array(self.table.column_names, pa.string()))
            raise NYearsError(f"{self.label}: needs one column named {name}; its columns are {columns}")
        return self.table[name].combine_chunks()

    def names(self, name: str) -> pa.Array:
        """A column as names, with "" for a blank."""
        return as_names(self.column(name)).fill_null("")

    def ids(self, name: str) -> pa.Array:
        """A column as names, none of them blank."""
        ids = self.names(name)
        if (row := pc.index(ids, "").as_py()) >= 0:
            raise NYearsError(f"{self.label}: row {row + 1:,} has no {name}")
        return ids

    def lists(self, name: str, ids: pa.Array) -> Lists:
        """A column of lists of products, each sorted and without repeats."""
        column = self.column(name)
        if not hasattr(column, "value_lengths"):
            column = _split_cells(self.names(name), ids)
        members = as_names(column.flatten()).fill_null("")
        present = np.asarray(pc.not_equal(members, ""))
        sizes = Lists.from_sizes(np.asarray(column.value_lengths().fill_null(0)), present).keep(present).sizes
        numbers = node_numbers(ids, members.filter(present), f"{self.label}, column {name}")
        return Lists.from_sizes(sizes, numbers).distinct()


def _split_cells(cells: pa.Array, ids: pa.Array) -> pa.Array:
    """Lists as text files hold them: `[1, 2]`, `['a' 'b']`, `1 2`, `a;b` or `a|b`. A lone id stays whole."""
    known = set(ids.to_pylist())

    def split(cell: str) -> list[str]:
        if cell in known:
            return [cell]
        inner = cell[1:-1] if cell[:1] + cell[-1:] in ("[]", "()", "{}") else cell
        if inner.lstrip().startswith(("'", '"')):
            return [single or double for single, double in _QUOTED.findall(inner)]
        if inner in known:
            return [inner]
        return inner.split(next((separator for separator in "|;," if separator in inner), None))

    return pa.array(map(split, cells.to_pylist()), pa.list_(pa.large_string()))
