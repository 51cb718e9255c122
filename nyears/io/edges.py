"""A table's rows as links between numbered names."""

from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from nyears.common.arrays import from_numpy
from nyears.common.errors import NYearsError
from nyears.common.progress import progress
from nyears.common.threads import ordered_map
from nyears.graph.time import DAY
from nyears.io.account import Account, LeftOut, Lines, lines_at
from nyears.io.columns import Roles, choose_roles
from nyears.io.groups import Members, all_pairs, distinct_members, split_cells
from nyears.io.names import as_names, coded_names, compact_names, number_names, without_unused
from nyears.io.numbers import parse_numbers
from nyears.io.options import ReadOptions
from nyears.io.remembered import remember
from nyears.io.sheet import Rows, Sheet
from nyears.io.times import compact_times, parse_times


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

    def to_table(self) -> pa.Table:
        """`source` and `target`, with `date` and `weight` if the links have them."""
        columns = {"source": self.names.take(self.source), "target": self.names.take(self.target)}
        if self.time is not None:
            dates = self.time.astype("datetime64[s]")
            columns["date"] = dates if (self.time % DAY).any() else dates.astype("datetime64[D]")
        return pa.table(columns if self.weight is None else {**columns, "weight": self.weight})


def sheet_edges(sheet: Sheet, options: ReadOptions, need_time: bool = True, weighted: bool = False) -> Edges:
    options, account = options.filled(sheet.defaults), sheet.account
    roles = choose_roles(sheet, options, need_time)
    if not weighted:
        unused = "" if roles.weight is None else f", and the column {sheet.label(roles.weight)!r} is not used"
        account.note(f"links are read without direction or weight{unused}")
    timed = need_time or options.time is not None
    roles = Roles(roles.names, roles.time if timed else [], roles.weight if weighted else None)
    account.columns = {role: sheet.label(column) for role, column in roles.names.items()}
    if roles.time:
        account.columns["time"] = " + ".join(map(sheet.label, roles.time))
    if roles.weight is not None:
        account.columns["weight"] = sheet.label(roles.weight)
    try:
        edges = _Reading(sheet, roles, options).edges()
    except NYearsError as error:
        raise error if str(error).startswith(account.origin) else account.error(str(error)) from None
    edges.reading = remember(sheet, options.filled({"bipartite": False}), roles)
    return edges


class _Reading:
    """The chosen columns of a whole table, and which of its rows are still in."""

    def __init__(self, sheet: Sheet, roles: Roles, options: ReadOptions) -> None:
        self.sheet, self.roles, self.options, self.account = sheet, roles, options, sheet.account
        self.lines: list[Lines] = []
        self.parts: dict[str, list[Any]] = {}
        columns = [*roles.names.values(), *roles.time, *([] if roles.weight is None else [roles.weight])]
        with progress("reading", total=sheet.total, unit="rows") as bar:
            for lines, encoded in ordered_map(self._encode, sheet.read(columns, list(roles.names.values()))):
                self.account.check(options.skip_bad_rows)
                self.lines.append(lines)
                for role, part in encoded.items():
                    self.parts.setdefault(role, []).append(part)
                bar.update(len(lines))
        self.account.check(options.skip_bad_rows)
        if not self.lines:
            raise self.account.error("the table has no rows")
        self.kept = np.ones(sum(map(len, self.lines)), bool)

    def _encode(self, rows: Rows) -> tuple[Lines, dict[str, Any]]:
        columns = iter(rows.table.columns)
        encoded: dict[str, Any] = {}
        for role in self.roles.names:
            column = next(columns)
            if list(self.roles.names) == ["group"]:
                column, encoded["size"] = split_cells(column, self.options.split)
                role = "member"
            encoded[role] = compact_names(column, self.options.fold_case and role != "group")
        if self.roles.time:
            encoded["time"] = compact_times([next(columns) for _ in self.roles.time], self.options)
        if self.roles.weight is not None:
            encoded["weight"] = next(columns).chunks
        return rows.lines, encoded

    def edges(self) -> Edges:
        edges = self._grouped() if "group" in self.roles.names else self._paired()
        if not len(edges.source):
            hint = f"; is --split {self.options.split!r} right?" if self.options.split else ""
            raise self.account.error(f"no link is left; rows left out: {self.account.tally()}{hint}")
        return edges

    def _paired(self) -> Edges:
        listed = (
            []
            if self.sheet.nodes is None
            else [coded_names(self.sheet.nodes, fold_case=self.options.fold_case)]
        )
        names, (source, target, nodes) = number_names(
            self.parts.pop("source"), self.parts.pop("target"), listed
        )
        if not names[0].as_py():  # the empty name sorts first
            for role, end, other in (("source", source, target), ("target", target, source)):
                missing = np.flatnonzero((end == 0) & self.kept)
                values = [
                    f"beside {name}" if name else ""
                    for name in names.take(from_numpy(other[missing])).to_pylist()
                ]
                self._drop(f"missing {role}", missing, values, advice="fill it in")
        time, weight = self._times(), self._weights()
        self.account.check(self.options.skip_bad_rows)
        if not self.options.bipartite:
            loops = np.flatnonzero((source == target) & self.kept)
            looped = names.take(from_numpy(source[loops])).to_pylist()
            self.account.leave_out(LeftOut("self-loop", lines_at(self.lines, loops), looped))
        if not self.kept.all():
            source, target = source[self.kept], target[self.kept]
            time, weight = (None if column is None else column[self.kept] for column in (time, weight))
        names, (source, target, _) = without_unused(names, source, target, nodes)
        return Edges(names, source, target, time, weight, self.account)

    def _grouped(self) -> Edges:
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
            if not labels[0].as_py():
                self._drop("missing group", np.flatnonzero(group == 0), advice="fill it in")
        time, weight = self._times(), self._weights()
        listed = named & self.kept[row]
        members = distinct_members(group[listed], node[listed], row[listed], time)
        members = self._within_limit(members)
        self.account.check(self.options.skip_bad_rows)
        first, second = all_pairs(members.group)
        names, (node,) = without_unused(names, members.node)
        edges = Edges(names, node[first], node[second], account=self.account)
        if time is not None:  # two members meet when the later of them joins
            joined = time[members.row]
            edges.time = np.maximum(joined[first], joined[second])
        if weight is not None:
            edges.weight = weight[members.row][first]
        return edges

    def _within_limit(self, members: Members) -> Members:
        """Without the groups that are too small to link anything, or too large."""
        limit, size = self.options.max_group or 500, np.bincount(members.group)[members.group]
        self._drop("group of one", np.sort(members.row[size == 1]))
        rows, first = np.unique(members.row[size > limit], return_index=True)
        sizes = [
            f"{count:,} members, {count * (count - 1) // 2:,} links"
            for count in size[size > limit][first].tolist()
        ]
        self._drop(
            f"group of more than {limit:,} members", rows, sizes, advice="raise the limit with --max-group"
        )
        return Members(*(column[(size > 1) & (size <= limit)] for column in members))

    def _times(self) -> np.ndarray | None:
        if "time" not in self.parts:
            return None
        chunks = list(chain.from_iterable(self.parts.pop("time")))
        times = parse_times(chunks, self.options)
        self.account.time_unit = times.unit
        self._drop_cells("time", chunks, times.bad, times.advice)
        return times.seconds

    def _weights(self) -> np.ndarray | None:
        if "weight" not in self.parts:
            return None
        chunks = list(chain.from_iterable(self.parts.pop("weight")))
        weights = parse_numbers(pa.chunked_array(chunks))
        self._drop_cells("weight", chunks, np.flatnonzero(~np.isfinite(weights)), "write it as 1234.5")
        return weights

    def _drop_cells(self, role: str, chunks: list[pa.Array], rows: np.ndarray, advice: str) -> None:
        rows, cells, start = rows[self.kept[rows]], [], 0
        for chunk in chunks:
            if len(within := rows[slice(*np.searchsorted(rows, [start, start + len(chunk)]))] - start):
                bad = chunk.take(from_numpy(within))
                cells += as_names(
                    bad.cast(pa.large_string()) if pa.types.is_floating(bad.type) else bad
                ).to_pylist()
            start += len(chunk)
        values = np.array(cells, object)
        self._drop(f"missing {role}", rows[values == ""], advice="fill it in")
        self._drop(f"unreadable {role}", rows[values != ""], values[values != ""].tolist(), advice)

    def _drop(self, reason: str, rows: np.ndarray, values: list[str] | None = None, advice: str = "") -> None:
        """Leave rows out. They are bad ones if there is advice on mending them."""
        self.kept[rows] = False
        self.account.leave_out(LeftOut(reason, lines_at(self.lines, rows), values, bool(advice), advice))
