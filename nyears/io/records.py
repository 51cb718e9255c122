"""Text with one record a line: JSON, and networkx's edge lists."""

import ast
import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

import pyarrow as pa

from nyears.io.account import Account
from nyears.io.blocks import Block, whole_text
from nyears.io.header import Wanted
from nyears.io.sheet import Sheet, check_width, table_sheet

EDGE_LINE = r"([^\s,]+)[ \t,]([^\s,]+)[ \t,](\{.*\})\s*"
# Numbers keep their digits, since they may be names.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode


def json_sheet(blocks: Iterable[Block], account: Account, wanted: Wanted) -> Sheet:
    """JSON Lines, or one JSON list. A record is an object or a list."""
    blocks, document = list(blocks), None
    with suppress(ValueError, RecursionError):
        document = _decode(whole_text(blocks))
    if isinstance(document, dict) and "nodes" in document:
        raise account.error(
            "this is node-link JSON, which nyears does not read; save its list of links alone"
        )
    if isinstance(document, list) and all(isinstance(record, dict | list) for record in document):
        account.place = "record"
        return _records_sheet(dict(enumerate(document, 1)), account)
    account.format = "JSON Lines"
    return _records_sheet(_by_line(blocks, account, _decode, "not a JSON record"), account)


def edge_list_sheet(blocks: Iterable[Block], account: Account, wanted: Wanted) -> Sheet:
    """`1 2 {'weight': 4}`."""

    def parse(line: str) -> dict[str, Any]:
        source, target, attributes = re.findall(f"^{EDGE_LINE}$", line)[0]
        return {**ast.literal_eval(attributes), "source": source, "target": target}

    return _records_sheet(_by_line(blocks, account, parse, "not two nodes and plain attributes"), account)


def _by_line(
    blocks: Iterable[Block], account: Account, parse: Callable[[str], Any], fault: str
) -> dict[int, Any]:
    records = {}
    for block in blocks:
        for number, line in enumerate(whole_text([block]).split("\n"), block.lines.start):
            record = None
            with suppress(ValueError, SyntaxError, TypeError, IndexError, RecursionError):
                record = line and parse(line)
            if isinstance(record, dict | list):
                records[number] = record
            elif line.strip() and not line.startswith(("```", "#")):
                account.leave_out(fault, [number], [line], "mend it")
    return records


def _records_sheet(records: dict[int, Any], account: Account) -> Sheet:
    rows = [record if isinstance(record, dict) else dict(enumerate(record)) for record in records.values()]
    if not (keys := dict.fromkeys(chain.from_iterable(rows))):
        raise account.error("it holds no records; write one object a line, or a list of objects")
    check_width(len(keys), account)
    table = pa.Table.from_arrays(
        [_column([row.get(name) for row in rows]) for name in keys], [*map(str, keys)]
    )
    return table_sheet(table, account, headed=0 not in keys, lines=list(records))


def _column(values: list[Any]) -> pa.Array:
    def text(value: Any) -> str | None:
        if isinstance(value, str):
            return value.encode(errors="replace").decode()  # JSON can spell half a character
        return None if value is None else json.dumps(value, ensure_ascii=False, default=str)

    if not any(isinstance(value, list) for value in values):
        return pa.array(map(text, values), pa.large_string())
    lists = (
        [*map(text, value if isinstance(value, list) else [value])] if value else None for value in values
    )
    return pa.array(lists, pa.list_(pa.large_string()))
