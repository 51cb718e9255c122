"""A table's rows as links between numbered names."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from nyears.common.arrays import from_numpy, to_numpy
from nyears.common.errors import NYearsError
from nyears.common.progress import progress
from nyears.common.threads import ordered_map
from nyears.graph.time import DAY
from nyears.io.account import Account
from nyears.io.columns import Roles, choose_roles
from nyears.io.groups import MOST_MEMBERS, Members, all_pairs, distinct_members, split_cells
from nyears.io.names import as_names, compact_names, number_names, without_unused
from nyears.io.numbers import parse_numbers
from nyears.io.options import ReadOptions
from nyears.io.remembered import remember
from nyears.io.sheet import Sheet
from nyears.io.times import compact_times, parse_times
from nyears.io.words import are_two_kinds


@dataclass
class Edges:
    """Links in the order read, self-loops included. Their ends are positions in `names`, which is sorted."""

    names: pa.Array
    source: np.ndarray
    target: np.ndarray
    time: np.ndarray | None = None  # seconds since 1970
    weight: np.ndarray | None = None
    account: Account = field(default_factory=lambda: Account("the graph"))
    reading: dict[str, Any] = field(default_factory=dict)  # for `ReadOptions.remembered`
    numbered: np.ndarray | None = None  # the nodes that the file, beside their names, calls 1, 2, ...

    def to_table(self) -> pa.Table:
        """`source` and `target`, with `date` and `weight` if the links have them."""
        columns = {"source": self.names.take(self.source), "target": self.names.take(self.target)}
        if self.time is not None:
            dates = self.time.astype("datetime64[s]")
            columns["date"] = dates if (self.time % DAY).any() else dates.astype("datetime64[D]")
        return pa.table(columns if self.weight is None else {**columns, "weight": self.weight})


def sheet_edges(sheet: Sheet, options: ReadOptions, need_time: bool = True, weighted: bool = False) -> Edges:
    options, account = options.filled(sheet.defaults), sheet.account
    roles = choose_roles(sheet, options, need_time, weighted)
    account.columns = {role: " + ".join(map(sheet.label, columns)) for role, columns in roles.items()}
    two_kinds = are_two_kinds(*(account.columns.get(end, "") for end in ("source", "target")))
    if two_kinds and options.bipartite is None:
        account.notes.append(
            "the headings name two kinds of node; if they are of one kind, pass --no-bipartite"
        )
    options = options.filled({"bipartite": two_kinds})
    try:
        reading = _Reading(sheet, roles, options)
        edges = reading.grouped() if "group" in roles else reading.paired()
    except NYearsError as error:
        located = str(error).startswith((account.origin, *account.files))
        raise error if located else account.error(str(error)) from None
    if not len(edges.source):
        hint = f"; is --split {options.split!r} right?" if options.split else ""
        raise account.error(f"no link is left; rows left out: {account.tally()}{hint}")
    edges.account, edges.reading = account, remember(sheet, options, roles)
    return edges


class _Reading:
    """The chosen columns of a whole table, and which of its rows are still in."""

    def __init__(self, sheet: Sheet, roles: Roles, options: ReadOptions) -> None:
        self.sheet, self.roles, self.options, self.account = sheet, roles, options, sheet.account
        self.parts: dict[str, list[Any]] = defaultdict(list)
        names = [columns[0] for role, columns in roles.items() if role not in ("time", "weight")]
        tables = sheet.read((at for columns in roles.values() for at in columns), names)
        with progress("reading", total=sheet.total, unit="rows") as bar:
            for encoded in ordered_map(self._encode, tables):
                for role, chunks in encoded.items():
                    self.parts[role] += chunks
                bar.update(sum(map(len, encoded["line"])))
        if not self.parts:
            raise self.account.error("the table has no rows")
        self.lines = pa.chunked_array(self.parts.pop("line"))
        self.kept = np.ones(len(self.lines), bool)

    def _encode(self, table: pa.Table) -> dict[str, list[Any]]:
        columns, encoded = iter(table.columns), {"line": table.columns[-1].chunks}
        for role, places in self.roles.items():
            column, *others = (next(columns) for _ in places)
            if role == "group" and "member" not in self.roles:
                column, sizes = split_cells(column, self.options.split)
                role, encoded["size"] = "member", [sizes]
            if role in ("time", "weight"):
                encoded[role] = (
                    compact_times([column, *others], self.options) if role == "time" else column.chunks
                )
            else:
                encoded[role] = [compact_names(column, self.options.fold_case and role != "group")]
        return encoded

    def paired(self) -> Edges:
        listed = (
            [] if self.sheet.nodes is None else [[compact_names(self.sheet.nodes, self.options.fold_case)]]
        )
        names, (source, target, *nodes) = number_names(
            self.parts.pop("source"), self.parts.pop("target"), *listed
        )
        if not names[0].as_py():  # the empty name sorts first
            for role, end, other in (("source", source, target), ("target", target, source)):
                missing = np.flatnonzero(end == 0)
                values = [
                    name and f"beside {name}" for name in names.take(from_numpy(other[missing])).to_pylist()
                ]
                self._drop(f"missing {role}", missing, values, "fill it in")
        time, weight = self._times(), self._weights()
        if not self.options.bipartite and len(loops := np.flatnonzero((source == target) & self.kept)):
            looped = names.take(from_numpy(source[loops])).to_pylist()
            self.account.leave_out("self-loop", to_numpy(self.lines)[loops], looped)
        if not self.kept.all():
            source, target = source[self.kept], target[self.kept]
            time, weight = (None if column is None else column[self.kept] for column in (time, weight))
        names, (source, target, *nodes) = without_unused(names, source, target, *nodes)
        return Edges(names, source, target, time, weight, numbered=nodes[0] if self.sheet.numbered else None)

    def grouped(self) -> Edges:
        names, (node,) = number_names(self.parts.pop("member"))
        named = node != 0 if len(names) and not names[0].as_py() else np.ones(len(node), bool)
        if "size" in self.parts:
            group = row = np.repeat(np.arange(len(self.kept)), np.concatenate(self.parts["size"]))
            # A paper without keywords is no fault, and needs no date.
            self._drop("no members", np.flatnonzero(np.bincount(row[named], minlength=len(self.kept)) == 0))
        else:
            labels, (group,) = number_names(self.parts.pop("group"))
            row = np.arange(len(group))
            self._drop("missing member", np.flatnonzero(~named), advice="fill it in")
            self._drop(
                "missing group", np.flatnonzero((group == 0) & (not labels[0].as_py())), advice="fill it in"
            )
        time, weight = self._times(), self._weights()
        listed = named & self.kept[row]
        members = self._within_limit(distinct_members(group[listed], node[listed], row[listed], time))
        first, second = all_pairs(members.group)
        names, (node,) = without_unused(names, members.node)
        if time is not None:  # two members meet when the later of them joins
            time = np.maximum(time[members.row][first], time[members.row][second])
        return Edges(
            names, node[first], node[second], time, None if weight is None else weight[members.row][first]
        )

    def _within_limit(self, members: Members) -> Members:
        """Without the groups that are too small to link anything, or too large."""
        limit, size = self.options.max_group or MOST_MEMBERS, np.bincount(members.group)[members.group]
        self._drop("group of one", np.sort(members.row[size == 1]))
        rows, first = np.unique(members.row[size > limit], return_index=True)
        sizes = [f"{n:,} members, {n * (n - 1) // 2:,} links" for n in size[size > limit][first].tolist()]
        self._drop(f"group of more than {limit:,} members", rows, sizes, "raise the limit with --max-group")
        return Members(*(column[(size > 1) & (size <= limit)] for column in members))

    def _times(self) -> np.ndarray | None:
        if "time" not in self.parts:
            return None
        seconds, bad, cells, self.account.time_unit, advice = parse_times(
            self.parts.pop("time"), self.options
        )
        self._drop_cells("time", bad, cells, advice)
        return seconds

    def _weights(self) -> np.ndarray | None:
        if not (chunks := self.parts.pop("weight", None)):
            return None
        alike = len({chunk.type for chunk in chunks}) == 1
        column = pa.chunked_array(chunks if alike else [chunk.cast(pa.large_string()) for chunk in chunks])
        bad = np.flatnonzero(~np.isfinite(weights := parse_numbers(column)))
        self._drop_cells(
            "weight", bad, as_names(column.take(from_numpy(bad))).to_pylist(), "write it as 1234.5"
        )
        return weights

    def _drop_cells(self, role: str, rows: np.ndarray, cells: list[str], advice: str) -> None:
        values = np.array(cells, object)
        self._drop(f"missing {role}", rows[values == ""], advice="fill it in")
        self._drop(f"unreadable {role}", rows[values != ""], values[values != ""], advice)

    def _drop(self, reason: str, rows: np.ndarray, values: Any = None, advice: str = "") -> None:
        """Leave out those of `rows` that are still in."""
        if (fresh := self.kept[rows]).any():
            self.kept[rows], values = (
                False,
                None if values is None else np.array(values, object)[fresh].tolist(),
            )
            self.account.leave_out(reason, to_numpy(self.lines)[rows[fresh]], values, advice)
