"""The pickles of the Science4Cast competition and paper."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from nyears.common.arrays import from_numpy
from nyears.io.account import Account
from nyears.io.header import Wanted
from nyears.io.pickles import load_pickle
from nyears.io.sheet import Sheet, table_sheet

ORIGIN = "1990-01-01"
_LAYOUTS = "(edges, pairs, year, years) or [edges, pairs, labels, year, years, cutoff, min_edges]"


class Contents(NamedTuple):
    edges: np.ndarray
    pairs: np.ndarray | None = None
    labels: np.ndarray | None = None
    year: int | None = None
    years: int = 3
    min_degree: int = 0
    min_edges: int = 1


def science4cast_sheet(path: Path, account: Account, wanted: Wanted) -> Sheet:
    contents = load_contents(path, account)
    if not wanted.pairs:
        return edge_sheet(contents, account)
    pairs = pair_table(contents, account)
    if contents.labels is not None:
        pairs = pairs.append_column("label", from_numpy(contents.labels))
    return table_sheet(pairs, account)


def load_contents(path: Path, account: Account) -> Contents:
    found = load_pickle(path, account)
    if not (isinstance(found, list | tuple) and len(found) in (4, 7) and isinstance(found[-1], int | float)):
        return Contents(_integers(found, (-1, 3), account))  # the organisers also publish the bare edges
    edges, pairs = _integers(found[0], (-1, 3), account), _integers(found[1], (-1, 2), account)
    labels = checked_labels(found[2], len(pairs), account) if len(found) == 7 else None
    year, *settings = _integers(found[2 if labels is None else 3 :], (-1,), account).tolist()
    if not 1990 <= year <= 9999:
        raise account.error(f"{year} is not a year; a Science4Cast file is {_LAYOUTS}")
    return Contents(edges, pairs, labels, year, *settings)


def _integers(found: Any, shape: tuple[int, ...], account: Account) -> np.ndarray:
    try:
        if isinstance(found, list | tuple) and found and _nesting(found) > len(shape):
            raise ValueError  # a small pickle can nest one list in itself until it fills any memory
        values = np.asarray(found)
        if values.ndim == len(shape) and values.shape[1:] == shape[1:] and (values % 1 == 0).all():
            return values.astype(np.int64, copy=False)
    except (ValueError, TypeError, OverflowError):
        pass
    raise account.error(
        f"a Science4Cast file is {_LAYOUTS}, in whole numbers; a file of labels goes with --solution"
    )


def _nesting(found: Any) -> int:
    depth = 0
    while isinstance(found, list | tuple) and found and depth < 3:
        found, depth = found[0], depth + 1
    return depth


def checked_labels(found: Any, count: int, account: Account) -> np.ndarray:
    labels = _integers(found, (-1,), account)
    if len(labels) != count or ((labels != 0) & (labels != 1)).any():
        raise account.error(f"expected 0 or 1 for each of {count:,} pairs, but found {len(labels):,} labels")
    return labels.astype(np.int8)


def pair_table(contents: Contents, account: Account) -> pa.Table:
    if contents.pairs is None:
        raise account.error("this pickle holds edges, but no pairs to score")
    return pa.table({"source": from_numpy(contents.pairs[:, 0]), "target": from_numpy(contents.pairs[:, 1])})


def edge_sheet(contents: Contents, account: Account) -> Sheet:
    edges, lines = contents.edges, None
    if contents.year is not None:
        late = edges[:, 2] >= (np.datetime64(f"{contents.year}-12-31") - np.datetime64(ORIGIN)).astype(int)
        if late.any():
            account.leave_out(f"after the {contents.year} snapshot", np.flatnonzero(late) + 1)
            edges, lines = edges[~late], np.flatnonzero(~late) + 1
    table = pa.Table.from_arrays([from_numpy(column) for column in edges.T], ["source", "target", "day"])
    sheet = table_sheet(table, account, lines=lines)
    sheet.defaults = {"time_unit": "d", "time_origin": ORIGIN}
    return sheet
