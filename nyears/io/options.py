"""How to read a file, where the file itself does not say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

Column = str | int


@dataclass(frozen=True)
class ReadOptions:
    """The reader's options. A column is given by its name, in any letter case, or its position from 1."""

    source: Column | None = None
    target: Column | None = None
    time: Column | Sequence[Column] | None = None
    weight: Column | None = None
    group: Column | None = None
    split: str | None = None
    member: Column | None = None
    max_group: int = 500
    time_unit: str | None = None
    time_origin: str | None = None
    date_format: str | None = None
    header: bool | None = None
    sheet: str | None = None
    encoding: str | None = None
    fold_case: bool = False
    skip_bad_rows: bool = False
    bipartite: bool = False

    def filled(self, **defaults: Any) -> "ReadOptions":
        """These options, with `defaults` where none was given."""
        return replace(
            self, **{name: value for name, value in defaults.items() if getattr(self, name) is None}
        )


def merged(options: ReadOptions | None, fields: dict[str, Any]) -> ReadOptions:
    return replace(options or ReadOptions(), **fields)
