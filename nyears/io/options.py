"""How to read a file, where the file itself does not say."""

from dataclasses import dataclass, replace
from typing import Any

Column = str | int


@dataclass(frozen=True)
class ReadOptions:
    """The reader's options. A column is given by its name, in any letter case, or its position from 1."""

    source: Column | None = None
    target: Column | None = None
    time: Column | None = None
    weight: Column | None = None
    group: Column | None = None
    split: str | None = None
    group_id: Column | None = None
    max_group: int = 200
    time_unit: str | None = None
    time_origin: str | None = None
    date_format: str | None = None
    header: bool | None = None
    fold_case: bool = False
    skip_bad_rows: bool = False
    bipartite: bool = False


def merged(options: ReadOptions | None, fields: dict[str, Any]) -> ReadOptions:
    return replace(options or ReadOptions(), **fields)
