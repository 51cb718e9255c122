"""Groups, each of which links all of its members."""

import ast
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import is_list, to_numpy, whole
from nyears.common.errors import NYearsError
from nyears.io.account import shown
from nyears.io.names import as_names

MOST_EVENTS = 1_000_000_000


class Members(NamedTuple):
    """Each distinct member of each group, sorted by group."""

    group: np.ndarray
    node: np.ndarray
    row: np.ndarray  # the earliest row that lists it


def split_cells(column: pa.ChunkedArray, separator: str | None) -> tuple[pa.Array, np.ndarray]:
    """The members in a column of lists or of separated text, and how many each row has."""
    lists = whole(column)
    if not is_list(lists.type):
        text = as_names(lists)
        if pc.match_substring_regex(text, r"""(?s)^(\[(['"].*['"]|[\d, ]*)\])?$""").false_count == 0:
            lists = pa.array([_literal_list(cell) for cell in text.to_pylist()], pa.list_(pa.large_string()))
        elif separator:
            lists = pc.split_pattern(
                text, {r"\t": "\t", r"\n": "\n"}.get(separator, separator.strip() or separator)
            )
        else:
            example = max(text.slice(0, 100).to_pylist(), key=len)
            raise NYearsError(
                f"say what separates the members in a cell such as {shown(example)} with --split ';', "
                "or, if each row has one member, name that column with --member"
            )
    return lists.flatten(), np.nan_to_num(to_numpy(pc.list_value_length(lists))).astype(np.int64)


def _literal_list(cell: str) -> list[str]:
    """pandas writes a list to CSV as Python spells it."""
    try:
        return [str(member) for member in ast.literal_eval(cell or "[]")]
    except (ValueError, SyntaxError, TypeError, RecursionError):
        raise NYearsError(f"{shown(cell)} starts like a list of members, but is not one") from None


def distinct_members(
    group: np.ndarray, node: np.ndarray, row: np.ndarray, time: np.ndarray | None
) -> Members:
    key = group.astype(np.int64) << 32 | node
    order = np.argsort(key, kind="stable") if time is None else np.lexsort((time[row], key))
    first = order[np.diff(key[order], prepend=-1) != 0]
    return Members(group[first], node[first], row[first])


def all_pairs(group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of positions that share a value in `group`, which is sorted."""
    positions = np.arange(len(group))
    later = np.cumsum(np.bincount(group))[group] - positions - 1
    if (total := int(later.sum())) > MOST_EVENTS:
        raise NYearsError(f"the groups make {total:,} links, and the limit is {MOST_EVENTS:,}")
    first = np.repeat(positions, later)
    second = np.repeat(positions + 1 - (np.cumsum(later) - later), later)
    second += np.arange(total)
    return first, second
