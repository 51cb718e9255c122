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
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nyears.io.account import Account, shown

FIRST_BLOCK, BLOCK, LONGEST_LINE = 1 << 20, 1 << 22, 1 << 26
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
    line, rest = 1, b""
    with open_bytes(path, account) as file:
        try:
            for chunk, more in pairwise(chain(_chunks(file), [b""])):
                data = rest + chunk + (b"" if more else b"\n")
                if b"\r" in data:
                    data = data.replace(b"\r\n", b"\n")
                    data = data[:-1].replace(b"\r", b"\n") + data[-1:]  # a last \r may get its \n next
                cut = _last_record_end(data) if more else len(data)
                data, rest = data[:cut], data[cut:]
                if len(rest) > LONGEST_LINE:
                    raise account.error(f"the line is longer than the limit of {LONGEST_LINE >> 20} MB", line)
                if not data.isascii() and not _is_utf8(data := data.replace(codecs.BOM_UTF8, b"")):
                    encoding = encoding or _code_page(data, account)
                    data = data.decode(encoding).encode()
                lines = range(line, line := line + _count(data, b"\n"))
                if re.search(rb"[^\s,;]", data):
                    yield Block(data, lines)
        except (UnicodeError, LookupError) as error:
            raise account.error(f"it cannot be read as text ({error}); give its --encoding") from None


def whole_text(blocks: Iterable[Block]) -> str:
    return b"".join(block.data for block in blocks).decode()


def _chunks(file: Any) -> Iterable[bytes]:
    """Pieces of the file, recoded if it is UTF-16 or UTF-32, whose line ends are not single bytes."""
    first = file.read(FIRST_BLOCK)
    chunks, encoding = chain([first], iter(lambda: file.read(BLOCK), b"")), json.detect_encoding(first)
    return chunks if "utf-8" in encoding else map(str.encode, codecs.iterdecode(chunks, encoding))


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


def _is_utf8(data: bytes) -> bool:
    with suppress(UnicodeError):
        return data.decode() is not None
    return False


def _code_page(data: bytes, account: Account) -> str:
    """Left to itself, chardet takes a list of international names in Windows-1252 for Hungarian.

    So it is shown only the words that the two code pages read differently, and must be sure of a rarer one.
    """
    import chardet

    found = (word[0] for word in re.finditer(rb"[A-Za-z\x80-\xff]+", data) if not word[0].isascii())
    readings = ((word, {word.decode(page, "ignore") for page in CODE_PAGES[:2]}) for word in found)
    words = [word for word, ways in islice(readings, 5000) if len(ways) > 1]
    sample = b" ".join(words) or b"-"
    guesses = chardet.detect_all(sample, True, include_encodings=CODE_PAGES, compat_names=False)
    best = max(guesses, key=lambda guess: guess["confidence"] * (2 if guess["encoding"] == "cp1252" else 1))
    encoding = best["encoding"] if best["encoding"] in CODE_PAGES else "cp1252"
    if encoding in CODE_PAGES[:2] and re.search(rb"\xc3[\x80-\xbf]", sample):
        raise UnicodeError("only part of it is UTF-8")
    example = f", as in {shown(words[0].decode(encoding, 'replace'))}" if words else ""
    account.notes.append(f"the text was read as {encoding}{example}; --encoding names another encoding")
    return encoding
