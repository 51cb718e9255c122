"""Any file or object, opened as a table. A file's first bytes say what it is."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from nyears.common.arrays import is_text
from nyears.io.account import Account
from nyears.io.benson import benson_files, benson_sheet
from nyears.io.blocks import open_bytes, read_blocks
from nyears.io.delimited import delimited_sheet
from nyears.io.frames import object_sheet
from nyears.io.header import Wanted
from nyears.io.matrix_market import matrix_market_sheet
from nyears.io.options import ReadOptions
from nyears.io.records import json_sheet, workbook_sheet
from nyears.io.sheet import SAMPLE_ROWS, Rows, Sheet, numbered_columns, table_sheet, without_empty

_JSON = re.compile(rb'\s*(```\w*\s*)?(\{\s*"|\[\s*[\[{"\d])')
_PICKLE = re.compile(rb"\x80[\x02-\x05]")


def open_sheet(data: Any, wanted: Wanted) -> Sheet:
    if not isinstance(data, str | PathLike):
        return object_sheet(data, Account("the pairs" if wanted.pairs else "the table"))
    path, account = Path(data).expanduser(), Account(str(data))
    if not wanted.pairs and (files := benson_files(path)):
        return benson_sheet(files, account)
    if path.is_dir():
        raise account.error("this is a folder; name a file")
    if not path.exists():
        raise account.error("there is no such file")
    start = b""
    if path.is_file():  # a pipe can be read only once, and is taken for text
        with open_bytes(path, account) as file:
            start = file.read(8)
    try:
        if start.startswith(b"PAR1"):
            return _parquet_sheet(path, account)
        if start.startswith(b"ARROW1"):
            account.format = "Arrow"
            return table_sheet(pa.ipc.open_file(path).read_all(), account)
    except (pa.ArrowException, OSError) as error:
        raise _damaged(account, error) from None
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return workbook_sheet(path, account, wanted)
    if _PICKLE.match(start) or path.suffix.lower() in (".pkl", ".pickle"):
        from nyears.io.science4cast import science4cast_sheet

        return science4cast_sheet(path, account, wanted.pairs)
    if start.startswith(b"\x93NUMPY"):
        try:
            return object_sheet(np.load(path, allow_pickle=False), account)
        except ValueError as error:
            raise _damaged(account, error) from None
    return _text_sheet(path, account, wanted)


def read_table(data: Any) -> pa.Table:
    """Any table file or data frame, with its header. Text formats give columns of text."""
    sheet = open_sheet(data, Wanted(ReadOptions(header=True)))
    parts = [rows.table for rows in sheet.read(range(sheet.width))]
    sheet.account.check(skip_bad_rows=False)
    table = pa.concat_tables(parts) if parts else sheet.sample.slice(0, 0)
    return table.rename_columns(sheet.header or numbered_columns(sheet.width))


def _text_sheet(path: Path, account: Account, wanted: Wanted) -> Sheet:
    account.place = "line"
    blocks = read_blocks(path, account, wanted.options.encoding)
    first = next(blocks, None)
    if first is None:
        raise account.error("the file is empty")
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if ".mtx" in suffixes or re.match(rb"(?i)%+MatrixMarket", first.data):
        return matrix_market_sheet(chain([first], blocks), account)
    if _JSON.match(first.data) and not suffixes & {".csv", ".tsv"}:
        return json_sheet(chain([first], blocks), account)
    if re.match(rb"(?i)\s*<(\?xml|!doctype|html|graphml)", first.data):
        raise account.error("this is HTML or XML, not a table; save the links as CSV")
    return delimited_sheet(first, blocks, account, wanted)


def _parquet_sheet(path: Path, account: Account) -> Sheet:
    import pyarrow.parquet as pq

    def read(columns: list[int], names: list[int], size: int) -> Iterator[Rows]:
        coded = [schema.names[column] for column in names if is_text(schema.types[column])]
        chosen, done = [schema.names[column] for column in columns], 0
        try:
            with pq.ParquetFile(path, read_dictionary=coded, pre_buffer=False, buffer_size=1 << 20) as file:
                for batch in file.iter_batches(size, columns=list(dict.fromkeys(chosen))):
                    table = pa.Table.from_batches([batch]).select(chosen)
                    rows, empty = without_empty(Rows(table, range(done + 1, done + len(table) + 1)))
                    account.leave_out(empty)
                    done += len(table)
                    yield rows
        except (pa.ArrowException, OSError) as error:
            raise _damaged(account, error) from None

    account.format = "Parquet"
    with pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
        schema, total = file.schema_arrow, file.metadata.num_rows
        sample = pa.Table.from_batches([next(file.iter_batches(SAMPLE_ROWS))] if total else [], schema)
    if len(set(schema.names)) < len(schema):
        raise account.error("two of its columns have the same name")
    headed = schema.names != [str(number) for number in range(len(schema))]
    return replace(table_sheet(sample, account, headed=headed), reader=read, total=total)


def _damaged(account: Account, error: Exception) -> Exception:
    return account.error(f"the file is damaged or cut short ({' '.join(str(error).split())})")
