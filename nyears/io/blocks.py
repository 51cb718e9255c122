"""A text file, compressed or not, as blocks of whole records in UTF-8 with Unix line ends."""

import bz2
import codecs
import gzip
import json
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nyears.io.account import Account

FIRST_BLOCK, BLOCK = 1 << 20, 1 << 22
LONGEST_LINE = 1 << 26
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh91AY": bz2, b"\xfd7zXZ": lzma}
# Western words never have so many accented letters in a row; other scripts' code pages always do.
_OTHER_SCRIPT = re.compile(rb"[\x80-\x9f\xa1-\xff]{4}")


class Block(NamedTuple):
    data: bytes  # ends with a line end
    lines: range


@contextmanager
def open_bytes(path: Path, account: Account) -> Iterator[Any]:
    with path.open("rb") as file:
        start = file.peek(8)
        module = next((module for magic, module in _DECOMPRESSORS.items() if start.startswith(magic)), None)
        try:
            yield module.open(file) if module else file
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if not module:
                raise
            raise account.error(f"the compressed file is damaged or cut short ({error})") from None


def read_blocks(path: Path, account: Account, encoding: str | None = None) -> Iterator[Block]:
    """`encoding` is that of text that is not Unicode. The file is read once, so it may be a pipe."""
    line, rest = 1, b""
    for chunk in _chunks(path, account):
        data = rest + chunk
        if b"\r" in data:
            held = chunk.endswith(b"\r")  # its \n may start the next chunk
            data = data[: len(data) - held].replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\r" * held
        if not chunk and data and not data.endswith(b"\n"):
            data += b"\n"
        cut = _last_record_end(data) if chunk else len(data)
        data, rest = data[:cut], data[cut:]
        if len(rest) > LONGEST_LINE:
            raise account.error(f"the line is longer than {LONGEST_LINE >> 20} MB; this is not a table", line)
        if data:
            lines = range(line, line + _count(data, b"\n"))
            yield Block(_as_utf8(data, line, account, encoding), lines)
            line = lines.stop


def _chunks(path: Path, account: Account) -> Iterator[bytes]:
    """Pieces of the file, recoded if it is UTF-16 or UTF-32. The last, and only the last, is empty."""
    with open_bytes(path, account) as file:
        chunk = file.read(FIRST_BLOCK)
        encoding = json.detect_encoding(chunk)
        decoder = None if encoding == "utf-8" else codecs.getincrementaldecoder(encoding)()
        if encoding == "utf-8-sig":
            chunk, decoder = chunk.removeprefix(codecs.BOM_UTF8), None
        try:
            while chunk:
                yield decoder.decode(chunk).encode() if decoder else chunk
                chunk = file.read(BLOCK)
            yield decoder.decode(b"", final=True).encode() if decoder else b""
        except UnicodeError:
            raise account.error(
                f"it starts as {encoding.upper()} text, but is damaged or is not text"
            ) from None


def _count(data: bytes, byte: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte))) if byte in data else 0


def _last_record_end(data: bytes) -> int:
    """The last line end outside quotes; or, if a stray quote hides them all, the last line end."""
    last = cut = data.rfind(b"\n") + 1
    quotes = _count(data, b'"') - data.count(b'"', cut)
    for _ in range(1000):
        if quotes % 2 == 0:
            return cut or last
        earlier = data.rfind(b"\n", 0, data.rfind(b'"', 0, cut)) + 1
        quotes, cut = quotes - data.count(b'"', earlier, cut), earlier
    return last


def _as_utf8(data: bytes, first_line: int, account: Account, encoding: str | None) -> bytes:
    if data.isascii() or _is_utf8(data):
        return data
    lines = data.split(b"\n")
    for at, line in enumerate(lines):
        if line.isascii() or (not encoding and _is_utf8(line)):  # files of both kinds get joined
            continue
        try:
            if not encoding and _OTHER_SCRIPT.search(line):
                raise UnicodeError
            lines[at] = line.decode(encoding or "cp1252").encode()
        except UnicodeError:
            problem = f"the text is neither UTF-8 nor {encoding or 'Windows-1252'}"
            raise account.error(
                f"{problem}; name its encoding, as in --encoding cp1251", first_line + at
            ) from None
        except LookupError:
            raise account.error(f"there is no encoding called {encoding!r}") from None
    if not encoding:
        account.note("the text is not UTF-8 and was read as Windows-1252; --encoding names another encoding")
    return b"\n".join(lines)


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
