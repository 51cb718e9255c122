"""Which column holds what. Where a table could be read in two ways, the user is asked."""

from typing import Any

import numpy as np
import pyarrow as pa

from nyears.common.arrays import is_list, texts
from nyears.io import words
from nyears.io.account import shown
from nyears.io.dates import is_date
from nyears.io.header import Wanted
from nyears.io.names import as_names, cell_text
from nyears.io.numbers import evident_reading, parse_numbers
from nyears.io.options import COLUMNS, ReadOptions
from nyears.io.sheet import Sheet

# The columns of source and target, or of group and perhaps member; then of weight and time, if read.
Roles = dict[str, list[int]]


def choose_roles(sheet: Sheet, options: ReadOptions, need_time: bool, weighted: bool) -> Roles:
    given, error = options.given(), sheet.account.error
    roles = {role: find_columns(sheet, given[role], role) for role in COLUMNS if role in given}
    if "group" in roles and roles.keys() & {"source", "target"}:
        raise error("--group takes the place of --source and --target; for one member a row, add --member")
    if "group" not in roles and ("member" in roles or options.split):
        raise error("--split and --member need --group")
    lists = [at for at, kind in enumerate(sheet.sample.schema.types) if is_list(kind)]
    if (
        len(lists) == 1
        and not roles.keys() & {"source", "target", "group"}
        and not words.end_columns(sheet.header)
    ):
        roles["group"] = lists
    if not sheet.header and sheet.width == 3 and not roles.keys() - {"weight"} and _starts_with_time(sheet):
        raise error("the time could be in the first column or the third; say which with --time 1 or --time 3")
    roles["time"] = roles.get("time") or _find_time(sheet, roles, need_time)
    if "group" not in roles:
        roles |= _find_ends(sheet, roles)
    if len(_taken(roles)) < sum(map(len, roles.values())):
        raise error("one column was given two jobs; check --source, --target, --group, --time and --weight")
    if need_time and not roles["time"]:
        raise error(f"no column holds the time of each link; {_listing(sheet)}; name one with --time")
    if not weighted:
        unused = roles.get("weight") or words.called(sheet.header, words.LENGTHS[0])
        column = f", and the column {sheet.label(unused[0])!r} is not used" if unused else ""
        sheet.account.notes.append(f"links are read without direction or weight{column}")
    elif "weight" in roles and options.hops:
        raise error("--hops counts links, so it cannot go with --weight")
    roles["weight"] = (
        (roles.get("weight") or _find_length(sheet, roles)) if weighted and not options.hops else []
    )
    return {
        role: roles[role]
        for role in COLUMNS
        if roles.get(role) and (role != "time" or need_time or role in given)
    }


def choose_pair(sheet: Sheet, wanted: Wanted) -> list[int]:
    """The ends in a table of pairs. The options describe the graph's file, so here they are hints."""
    given = str(wanted.options.source), str(wanted.options.target)
    if len(named := [at for name in given for at in _named(sheet, name)[:1]]) == 2:
        return named
    if len(pairs := words.end_columns(sheet.header) or words.sibling_columns(sheet.header)) == 1:
        return list(pairs[0])
    free = (
        [0, 1]
        if sheet.width == 2
        else _free(sheet, {"time": words.called(sheet.header, " ".join(words.TIMES))})
    )
    known = [
        at for at in free if len(free) > 2 and 2 * wanted.count_known(_cells(sheet, at)) > len(sheet.sample)
    ]
    if not sheet.header and sheet.width == 3:
        first, free = _cells(sheet, 0), [0, 1]
        if 2 in known and not {*_cells(sheet, 2)} <= {"0", "1"} and given != ("1", "2"):  # nodes, not labels
            if given == ("2", "3") or not wanted.count_known(first):
                return [1, 2]
            if len(first) > 2 and first in (
                [str(row + start) for row in range(len(first))] for start in (0, 1)
            ):
                raise sheet.account.error("its first column could be row numbers or nodes; give it a header")
    elif len(free) > 2:
        positions = not sheet.header and all(map(str.isdigit, given))
        free = [find_columns(sheet, column, "source")[0] for column in given] if positions else known
    if len(free) != 2:
        problem = "it is not clear which two columns hold the pairs"
        raise sheet.account.error(f"{problem}; {_listing(sheet)}; call them source and target in a header")
    return free


def find_columns(sheet: Sheet, column: Any, option: str) -> list[int]:
    """The column that an option names. The time may have several, as a list or as `year,month`."""
    found = _named(sheet, column) if isinstance(column, str) else []
    if len(found) > 1:
        raise sheet.account.error(
            f"{len(found)} columns are called {column!r}; give --{option} a position from 1"
        )
    if not found and option == "time" and (isinstance(column, list | tuple) or "," in str(column)):
        parts = column.split(",") if isinstance(column, str) else column
        return [at for part in parts for at in find_columns(sheet, part, option)]
    if not found and not (str(column).strip().isdecimal() and 1 <= int(column) <= sheet.width):
        raise sheet.account.error(f"there is no column {column!r} for --{option}; {_listing(sheet)}")
    return found or [int(column) - 1]


def column_kind(sheet: Sheet, column: int) -> str:
    """What most of a column's first cells are: date, text, number, or a kind of number such as years."""
    cells = _cells(sheet, column)
    if 2 * sum(map(is_date, cells)) > len(cells):
        return "date"
    numbers = parse_numbers(texts(cells))
    return "text" if 2 * np.isnan(numbers).sum() >= len(cells) else evident_reading(numbers) or "number"


def _named(sheet: Sheet, name: str) -> list[int]:
    header = sheet.header or []
    wanted, *spelled = as_names(texts([name, *header]), fold_case=True).to_pylist()
    return [at for at, each in enumerate(header) if each == name] or [
        at for at, each in enumerate(spelled) if each == wanted
    ]


def _starts_with_time(sheet: Sheet) -> bool:
    """Numbers come first, and they look more like times, or the third column more like the second's nodes."""
    first, second, third = ({*_cells(sheet, at)} for at in range(3))
    kinds = column_kind(sheet, 0), column_kind(sheet, 2)
    if kinds[0] in ("text", "date") or kinds[1] == "date" or len(first) < 2 or first & second:
        return False
    return 4 * len(second & third) > len(third) or (kinds[0] != "number" and kinds[1] in ("number", "text"))


def _find_time(sheet: Sheet, roles: Roles, needed: bool) -> list[int]:
    def called(names: str) -> list[int]:
        return [at for at in words.called(sheet.header, names) if at not in _taken(roles)]

    found, free = next(filter(None, map(called, words.TIMES)), []), _free(sheet, roles)
    date, clock = called("date"), called("time")
    if (
        len(found) == 2
        and date
        and clock
        and all(":" in cell and not is_date(cell) for cell in _cells(sheet, *clock))
    ):
        return date + clock
    if len(found) == 1 and found == called(words.TIMES[1]) and called("month"):
        return found + called("month")[:1] + called("day")[:1]
    if not found:
        found = [at for at in free if column_kind(sheet, at) == "date"][0 if sheet.header else -1 :]
    lacking = 0 if "group" in roles else 2 - len(roles.keys() & {"source", "target"})
    if (
        needed
        and not found
        and len(free) == lacking + 1
        and (sheet.width <= 3 or not (lacking or sheet.header))
    ):
        found = [at for at in free if not any(at in pair for pair in words.end_columns(sheet.header))][-1:]
    if needed and len(found) > 1:
        choices = " or ".join(shown(sheet.label(at)) for at in found)
        raise sheet.account.error(f"the time could be {choices}; choose with --time")
    return found


def _find_ends(sheet: Sheet, roles: Roles) -> Roles:
    missing = [role for role in ("source", "target") if role not in roles]
    given, free = {*roles.get("source", []), *roles.get("target", [])}, _free(sheet, roles)
    named = words.end_columns(sheet.header) or words.sibling_columns(sheet.header)
    if len(pairs := [pair for pair in named if given <= {*pair} <= {*free, *given}]) == 1:
        free = [at for at in pairs[0] if at not in given]
    elif not sheet.header and len(_free(sheet, {})) <= 3:
        free = free[: len(missing)]
    elif not sheet.header and missing and (len(free) > len(missing) or len(_taken(roles)) < 2):
        advice = "give positions from 1, as in --source 1 --target 2 --time 4"
        raise sheet.account.error(f"a table of {sheet.width} columns without a header is ambiguous; {advice}")
    elif len(free) < len(missing) and all(sheet.header or []):  # such as `id, label, date`
        free = [at for at in range(sheet.width) if at not in _taken(roles)]
    if missing and len(free) != len(missing):
        raise sheet.account.error(
            f"it is not clear which two columns are the ends of a link; {_listing(sheet)}; "
            "name them with --source and --target, or a column of members with --group"
        )
    return {role: [at] for role, at in zip(missing, free, strict=False)}


def _find_length(sheet: Sheet, roles: Roles) -> list[int]:
    """By its heading. Without one, a column of numbers that are no times could be anything."""
    options = (
        [at for at in words.called(sheet.header, names) if at not in _taken(roles)] for names in words.LENGTHS
    )
    found = next(filter(None, options), [])
    spare = [] if sheet.header else [at for at in _free(sheet, roles) if column_kind(sheet, at) == "number"]
    if len(found) > 1 or (sheet.width == 3 and spare and {*_cells(sheet, *spare)} != {"1"}):
        choices = " or ".join(
            f"--weight {shown(sheet.label(at)) if found else at + 1}" for at in found or spare
        )
        raise sheet.account.error(
            f"it is not clear whether links have lengths; pass {choices}, or --hops to count links"
        )
    return found


def _taken(roles: Roles) -> set[int]:
    return {at for columns in roles.values() for at in columns}


def _free(sheet: Sheet, roles: Roles) -> list[int]:
    """The columns that could hold anything."""
    left = (at for at in range(sheet.width) if at not in _taken(roles))
    if sheet.header:
        return [at for at in left if words.key(sheet.header[at]) not in words.OTHERS]
    return [at for at in left if sheet.width <= 3 or _cells(sheet, at)]


def _cells(sheet: Sheet, column: int) -> list[str]:
    values = sheet.sample[column]
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("s"), safe=False)  # which needs no table of zones
    return list(filter(None, map(cell_text, values.to_pylist())))


def _listing(sheet: Sheet) -> str:
    if not sheet.header:
        return f"it has {sheet.width} column{'s' * (sheet.width != 1)} and no header"
    return f"its columns are {', '.join(map(shown, sheet.header[:20]))}{', ...' * (sheet.width > 20)}"
