"""Which column holds what. Where a table could be read in two ways, the user is asked."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from nyears.common.arrays import is_list, is_text, texts
from nyears.io import words
from nyears.io.account import shown
from nyears.io.header import Wanted, is_date
from nyears.io.names import as_names, is_blank
from nyears.io.options import Column, ReadOptions
from nyears.io.sheet import Sheet


class Roles(NamedTuple):
    """Positions of columns, by what they hold."""

    names: dict[str, int]  # source and target; or group, with or without member
    time: list[int]
    weight: int | None


def choose_roles(sheet: Sheet, options: ReadOptions, need_time: bool) -> Roles:
    given = {role: getattr(options, role) for role in ("source", "target", "group", "member", "weight")}
    names = {role: find_column(sheet, column, role) for role, column in given.items() if column is not None}
    weight = names.pop("weight", None)
    if weight is None:
        weight = next(iter(_called(sheet, words.WEIGHTS, list(names.values()))), None)
    if "group" in names and names.keys() & {"source", "target"}:
        raise sheet.account.error(
            "--group takes the place of --source and --target; for one member a row, add --member"
        )
    if "group" not in names and ("member" in names or options.split):
        raise sheet.account.error("--split and --member need --group")

    taken = [*names.values(), *([] if weight is None else [weight])]
    time = (
        find_columns(sheet, options.time, "time")
        if options.time is not None
        else _find_time(sheet, taken, need_time)
    )
    if (
        not names
        and len(lists := [at for at, kind in enumerate(sheet.sample.schema.types) if is_list(kind)]) == 1
    ):
        names = {} if words.end_columns(sheet.header or []) else {"group": lists[0]}
    if "group" not in names:
        names = _find_ends(sheet, names, [*taken, *time])
    used = [*names.values(), *time]
    if len(set(used)) < len(used):
        raise sheet.account.error(
            "one column was given two jobs; check --source, --target, --group and --time"
        )
    if need_time and not time:
        raise sheet.account.error(
            f"no column holds the time of each link; {_listing(sheet)}; name one with --time"
        )
    return Roles(names, time, weight)


def choose_pair(sheet: Sheet, wanted: Wanted) -> tuple[int, int]:
    """The ends in a table of pairs. The options describe the graph's file, so here they are hints."""
    header, given = sheet.header or [], (wanted.options.source, wanted.options.target)
    named = [found[0] for name in given if isinstance(name, str) and (found := _named(sheet, name))]
    if len(named) == 2:
        return named[0], named[1]
    if len(pairs := words.end_columns(header) or words.sibling_columns(header)) == 1:
        return pairs[0]
    free = _free(sheet, _called(sheet, [word for group in words.TIMES for word in group], []))
    if sheet.width == 2 or (not header and sheet.width == 3 and len(free) > 1):
        free = free[:2] if sheet.width == 3 else [0, 1]
    if not header and _starts_with_row_ids(sheet, wanted):
        free = [1, 2]
    if len(free) > 2 and not header and all(str(column).isdigit() for column in given):
        free = [find_column(sheet, str(column), "source") for column in given]
    if len(free) > 2:
        free = [at for at in free if 2 * sum(wanted.are_known(_cells(sheet, at))) > len(sheet.sample)]
    if len(free) != 2:
        problem = "it is not clear which two columns hold the pairs"
        raise sheet.account.error(f"{problem}; {_listing(sheet)}; call them source and target in a header")
    return free[0], free[1]


def _starts_with_row_ids(sheet: Sheet, wanted: Wanted) -> bool:
    """Of three columns, the last holds nodes that cannot be 0/1 labels, and the first is no end."""
    if sheet.width != 3:
        return False
    first, last = _cells(sheet, 0), _cells(sheet, 2)
    if 2 * sum(wanted.are_known(last)) <= len(last) or set(last) <= {"0", "1"}:
        return False
    given = str(wanted.options.source), str(wanted.options.target)
    if given == ("2", "3") or not any(wanted.are_known(first)):
        return True
    counts_up = any(first == [str(start + row) for row in range(len(first))] for start in (0, 1))
    if counts_up and len(first) > 2 and given != ("1", "2"):
        raise sheet.account.error(
            "its first column could be row numbers or nodes; call two columns source and target in a header"
        )
    return False


def find_column(sheet: Sheet, column: Column, option: str) -> int:
    found = _named(sheet, column) if isinstance(column, str) else []
    if len(found) > 1:
        raise sheet.account.error(
            f"{len(found)} columns are called {column!r}; give --{option} a position from 1"
        )
    if found:
        return found[0]
    if str(column).strip().isdecimal() and 1 <= int(column) <= sheet.width:
        return int(column) - 1
    raise sheet.account.error(f"there is no column {column!r} for --{option}; {_listing(sheet)}")


def _named(sheet: Sheet, name: str) -> list[int]:
    header = sheet.header or []
    spelled = as_names(texts([name, *header]), fold_case=True).to_pylist()
    exact = [at for at, other in enumerate(header) if other == name]
    return exact or [at for at, other in enumerate(spelled[1:]) if other == spelled[0]]


def _called(sheet: Sheet, keys: list[str], taken: list[int]) -> list[int]:
    return [at for at, name in enumerate(sheet.header or []) if words.key(name) in keys and at not in taken]


def find_columns(sheet: Sheet, time: Column | Sequence[Column], option: str) -> list[int]:
    if isinstance(time, str) and not _named(sheet, time):
        time = time.split(",")
    parts = time if isinstance(time, Sequence) and not isinstance(time, str) else [time]
    return [find_column(sheet, part, option) for part in parts]


def _find_time(sheet: Sheet, taken: list[int], needed: bool) -> list[int]:
    found = next(filter(None, (_called(sheet, keys, taken) for keys in words.TIMES)), [])
    keys = [words.key((sheet.header or [])[at]) for at in found]
    if sorted(keys) == ["date", "time"]:
        date, clock = found if keys[0] == "date" else found[::-1]
        if all(":" in cell and not is_date(cell) for cell in _cells(sheet, clock)):
            return [date, clock]
    if len(found) == 1 and keys[0] in words.TIMES[1] and (month := _called(sheet, ["month"], taken)):
        return [*found, month[0], *_called(sheet, ["day"], taken)[:1]]
    if not found:
        free = _free(sheet, taken)
        found = [at for at in free if _holds_dates(sheet, at)]
        if (
            needed
            and not found
            and len(free) + len(taken) == 3
            and not (sheet.header and taken and len(free) > 1)
        ):
            ends = [at for pair in words.end_columns(sheet.header or []) for at in pair]
            found = [at for at in free if at not in ends][-1:]
        elif needed and not found and not sheet.header and sheet.width == 2 and len(taken) == 1:
            found = free  # beside a column of groups
        elif not sheet.header and len(found) > 1:
            found = found[-1:]
    if needed and len(found) > 1:
        choices = " or ".join(shown(sheet.label(at)) for at in found)
        raise sheet.account.error(f"the time could be {choices}; choose with --time")
    return found


def _find_ends(sheet: Sheet, given: dict[str, int], taken: list[int]) -> dict[str, int]:
    header = sheet.header or []
    missing = [role for role in ("source", "target") if role not in given]
    free = _free(sheet, taken)
    pairs = [
        pair
        for pair in words.end_columns(header) or words.sibling_columns(header)
        if set(pair) <= {*free, *given.values()}
    ]
    if len(pairs) == 1 and set(given.values()) <= set(pairs[0]):
        free = [at for at in pairs[0] if at not in given.values()]
    elif (
        not header
        and len(_free(sheet, [])) > 3
        and missing
        and not (len(free) == len(missing) and len(taken) > 1)
    ):
        raise sheet.account.error(
            f"a table of {sheet.width} columns without a header is ambiguous; "
            "give positions from 1, as in --source 1 --target 2 --time 4"
        )
    elif not header:
        free = free[: len(missing)]
    elif len(free) < len(missing) and sheet.width - len(taken) == len(missing) and all(header):
        free = [at for at in range(sheet.width) if at not in taken]
    if missing and len(free) != len(missing):
        raise sheet.account.error(
            f"it is not clear which two columns are the ends of a link; {_listing(sheet)}; "
            "name them with --source and --target, or a column of members with --group"
        )
    ends = {**given, **dict(zip(missing, free, strict=False))}
    return {"source": ends["source"], "target": ends["target"]}


def _free(sheet: Sheet, taken: list[int]) -> list[int]:
    """The columns that could hold anything."""
    if sheet.header:
        return [
            at
            for at, name in enumerate(sheet.header)
            if at not in taken and words.key(name) not in words.OTHERS
        ]
    filled = [at for at in range(sheet.width) if sheet.width <= 3 or not is_blank(sheet.sample[at]).all()]
    return [at for at in filled if at not in taken]


def _cells(sheet: Sheet, column: int) -> list[str]:
    kind = sheet.sample[column].type
    readable = (
        is_text(kind) or pa.types.is_integer(kind) or pa.types.is_time(kind) or pa.types.is_dictionary(kind)
    )
    return list(filter(None, as_names(sheet.sample[column]).to_pylist())) if readable else []


def _holds_dates(sheet: Sheet, column: int) -> bool:
    kind = sheet.sample[column].type
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return True
    return 2 * sum(map(is_date, _cells(sheet, column))) > len(sheet.sample)


def column_kinds(sheet: Sheet) -> list[str]:
    return ["date" if _holds_dates(sheet, at) else "other" for at in range(sheet.width)]


def _listing(sheet: Sheet) -> str:
    if not sheet.header:
        return f"it has {sheet.width} column{'s' * (sheet.width != 1)} and no header"
    more = ", ..." if sheet.width > 20 else ""
    return f"its columns are {', '.join(map(shown, sheet.header[:20]))}{more}"
