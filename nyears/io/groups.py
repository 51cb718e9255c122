"""Groups, each of which links all of its members."""

import ast
import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import is_list, to_numpy, whole
from nyears.common.errors import NYearsError
from nyears.common.memory import usable_memory
from nyears.io.account import shown
from nyears.io.names import as_names

MOST_MEMBERS = 500
BYTES_PER_LINK = 80  # the most that making them and then sorting them by pair takes
_BRACKETED = r"\[[^\[\]]*\]|\([^()]*\)"


class Members(NamedTuple):
    """Each distinct member of each group, sorted by group."""

    group: np.ndarray
    node: np.ndarray
    row: np.ndarray  # the earliest row that lists it


def split_cells(column: pa.ChunkedArray, separator: str | None) -> tuple[pa.Array, np.ndarray]:
    """The members in a column of lists or of separated text, and how many each row has."""
    lists = whole(column) if is_list(column.type) else _split(as_names(column), separator)
    return lists.flatten(), np.nan_to_num(to_numpy(pc.list_value_length(lists))).astype(np.int64)


def _split(text: pa.Array, separator: str | None) -> pa.Array:
    if pc.match_substring_regex(text, r"""(?s)^(\[(['"].*['"]|[\d, ]*)\])?$""").false_count == 0:
        return pa.array(map(_literal_list, text.to_pylist()), pa.list_(pa.large_string()))
    if not separator:
        raise NYearsError(
            f"say what separates the members in a cell such as {shown(max(text[:100].to_pylist(), key=len))} "
            "with --split ';', or, if each row has one member, name that column with --member"
        )
    separator = {r"\t": "\t", r"\n": "\n"}.get(separator, separator.strip() or separator)
    text, escaped = pc.replace_substring_regex(text, r"^\[([^\[\]]*)\]$", r"\1"), re.escape(separator)
    if not pc.match_substring_regex(text, rf"[\[(][^\])]*{escaped}").true_count:
        return pc.split_pattern(text, separator)
    member = re.compile(rf"(?s)((?:{_BRACKETED}|.)*?)(?:{escaped}|$)")  # never cut inside brackets
    return pa.array(map(member.findall, text.to_pylist()), pa.list_(pa.large_string()))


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
    total, memory = int(later.sum()), usable_memory()
    if (needed := total * BYTES_PER_LINK) > memory:
        raise NYearsError(
            f"the groups make {total:,} links, which need about {needed / 1e9:.1f} GB, and the limit here is "
            f"{memory / 1e9:.1f} GB; leave out the large ones, as with --max-group 50 --skip-bad-rows"
        )
    second = np.repeat(positions + 1 - (np.cumsum(later) - later), later)
    second += np.arange(total)
    return np.repeat(positions, later), second
