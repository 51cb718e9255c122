"""A text file, compressed or not, as blocks of whole records in UTF-8 with Unix line ends."""

import bz2
import codecs
import gzip
import json
import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nyears.io.account import Account, shown

FIRST_BLOCK, BLOCK, LONGEST_LINE = 1 << 20, 1 << 22, 1 << 26
_LONGEST_CELL = 1 << 22  # of several lines
CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gb18030", "cp949")
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip, b"BZh": bz2, b"\xfd7z": lzma}


class Block(NamedTuple):
    data: bytes  # ends with a line end
    lines: range


@contextmanager
def open_bytes(path: Path, account: Account) -> Iterator[Any]:
    with path.open("rb") as file:
        module = _DECOMPRESSORS.get(file.peek(3)[:3])
        try:
            yield module.open(file) if module else file
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise account.damaged(error) from None


def read_blocks(path: Path, account: Account, encoding: str | None = None) -> Iterator[Block]:
    """`encoding` is that of text that is not Unicode. The file is read once, so it may be a pipe."""

    def as_utf8(chunk: str) -> bytes:
        nonlocal encoding
        data = chunk.encode("latin1" if text.encoding == "latin1" else "utf-8")
        if data.isascii():
            return data
        data = data.replace(codecs.BOM_UTF8, b"")  # joined files have one each
        with suppress(UnicodeError):
            data.decode()
            return data
        encoding = encoding or _windows_1252(data, account)
        return data.decode(encoding).encode()

    line = 1
    with open_bytes(path, account) as file:
        # UTF-16 and UTF-32 are decoded here. Latin-1 passes other bytes through, far sooner than UTF-8 would.
        form = json.detect_encoding(file.peek(4))
        text = TextIOWrapper(file, "latin1" if "utf-8" in form else form)
        try:
            while chunk := text.read(FIRST_BLOCK if line == 1 else BLOCK):
                data = as_utf8(chunk + text.readline(LONGEST_LINE))
                if _count(data, b'"') % 2:
                    data += as_utf8(_rest_of_cell(text))
                if not data.endswith(b"\n"):
                    if text.read(1):
                        limit = f"the line is longer than the limit of {LONGEST_LINE >> 20} MB"
                        raise account.error(limit, line + _count(data, b"\n"))
                    data += b"\n"
                lines = range(line, line := line + _count(data, b"\n"))
                if re.search(rb"[^\s,;]", data):
                    yield Block(data, lines)
        except (UnicodeError, LookupError) as error:
            advice = "name it with --encoding, or save the file as UTF-8"
            raise account.error(f"its encoding is not clear ({error}); {advice}") from None


def whole_text(blocks: Iterable[Block]) -> str:
    return b"".join(block.data for block in blocks).decode()


def _count(data: bytes, byte: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(byte))) if byte in data else 0


def _rest_of_cell(text: TextIOWrapper) -> str:
    """The lines up to the one that closes an open quote. If none does soon, the quote was a stray one."""
    rest = ""
    while len(rest) < _LONGEST_CELL and (line := text.readline(LONGEST_LINE)):
        rest += line
        if line.count('"') % 2:
            break
    return rest


def _windows_1252(data: bytes, account: Account) -> str:
    """The one code page that is assumed. A few names can mislead chardet, so it may only stop the run.

    It takes é and á for Hungarian, so it is shown only the words that Windows-1250 would read otherwise.
    """
    import chardet

    if re.search(rb"[a-z]\xc3[\x80-\xbf]|\xc3[\x80-\xbf][a-z]", data):
        raise UnicodeError("only part of it is UTF-8")
    words = dict.fromkeys(re.findall(rb"[A-Za-z\x80-\xff]+", data))
    telling = (word for word in words if word.decode("cp1250", "ignore") != word.decode("cp1252", "ignore"))
    sample = b" ".join(telling)
    guesses = chardet.detect_all(sample or b"-", True, include_encodings=CODE_PAGES, compat_names=False)
    confidence, best = {guess["encoding"]: guess["confidence"] for guess in guesses}, guesses[0]["encoding"]
    western = shown(sample.decode("cp1252", "replace"))
    if best in CODE_PAGES and confidence[best] > 2 * confidence.get("cp1252", 0):
        other = shown(sample.decode(best, "replace"))
        raise UnicodeError(f"its words could be {other} in {best} or {western} in cp1252")
    example = f", as in {western}" if sample else ""
    account.notes.append(f"the text was read as cp1252{example}; --encoding names another encoding")
    return "cp1252"
