"""How a graph was read, as a model keeps it, and how much of that holds for another table."""

from typing import Any

from nyears.common.errors import NYearsError
from nyears.io.columns import Roles, column_kinds, find_columns
from nyears.io.options import MEANING, ReadOptions
from nyears.io.sheet import Sheet

OPENING = ("header", "sheet", "encoding")  # needed before the columns are known
_COLUMNS = ("source", "target", "group", "member", "weight")
# Choosing another column now sets aside all that was remembered about the earlier one.
_FAMILIES = (
    ("source", "target", "group", "member", "split"),
    ("time", "time_unit", "time_origin", "date_format"),
    ("weight",),
)
_TYPES = {
    **dict.fromkeys((*MEANING, "header"), (bool,)),
    **dict.fromkeys(("split", "time_unit", "time_origin", "date_format", "sheet", "encoding"), (str,)),
    **dict.fromkeys((*_COLUMNS, "time"), (str, int)),
    "max_group": (int,),
    "kinds": (str,),
}


def remember(sheet: Sheet, options: ReadOptions, roles: Roles) -> dict[str, Any]:
    """The options, with the columns that were used: by heading, or else by position in columns of `kinds`."""
    header = sheet.header or []
    used = [*roles.names.values(), *roles.time, *([] if roles.weight is None else [roles.weight])]
    headed = all(header and header[at] and header.count(header[at]) == 1 for at in used)
    label = {at: header[at] if headed else at + 1 for at in used}
    reading = {
        name: str(value) if _TYPES[name] == (str,) else value for name, value in options.given().items()
    }
    reading = {name: value for name, value in reading.items() if name not in (*_COLUMNS, "time")}
    reading |= {role: label[at] for role, at in roles.names.items()}
    reading |= {"time": [label[at] for at in roles.time]} if roles.time else {}
    reading |= {} if roles.weight is None else {"weight": label[roles.weight]}
    return reading | ({} if headed else {"kinds": " ".join(column_kinds(sheet))})


def checked(reading: Any) -> dict[str, Any]:
    """A remembered reading, which may come from an edited file."""
    if not isinstance(reading, dict | None):
        raise NYearsError("the record of how the model's graph was read is damaged")
    for name, value in (reading or {}).items():
        parts = value if name == "time" and isinstance(value, list) and value else [value]
        if not all(type(part) in _TYPES.get(name, ()) for part in parts):
            raise NYearsError(f"the record of how the model's graph was read is damaged at {name!r}")
    return reading or {}


def recall(sheet: Sheet, options: ReadOptions) -> ReadOptions | None:
    """`options` and the remembered layout, or None if the table is not laid out like the remembered one."""
    reading = checked(options.remembered)
    if "kinds" in reading:
        alike = reading["kinds"] == " ".join(column_kinds(sheet))
    else:
        alike = {*_columns(reading, (*_COLUMNS, "time"))} <= {*(sheet.header or [])}
    if not alike:
        return None
    for family in _FAMILIES:
        if all(
            role in reading and find_columns(sheet, now, role) == find_columns(sheet, reading[role], role)
            for role, now in options.given().items()
            if role in family and role in (*_COLUMNS, "time")
        ):
            options = options.filled(reading, family)
    return options.filled(reading, OPENING)


def _columns(reading: dict[str, Any], roles: Any) -> list[Any]:
    values = (reading[role] for role in roles if role in reading)
    return [part for value in values for part in (value if isinstance(value, list | tuple) else [value])]
