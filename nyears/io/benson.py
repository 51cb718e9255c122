"""Austin Benson's groups: NAME-nverts.txt, NAME-simplices.txt, NAME-times.txt and NAME-node-labels.txt."""

import re
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa

from nyears.common.arrays import from_numpy, texts
from nyears.io.account import Account
from nyears.io.blocks import open_bytes, read_blocks
from nyears.io.sheet import Sheet, table_sheet

_PARTS = ("nverts", "simplices", "times", "node-labels")
_PART = re.compile(rf"-({'|'.join(_PARTS)})\.txt(\.gz)?$")


def benson_files(path: Path) -> dict[str, Path]:
    """The files of the set that `path` means: one of them, their common prefix, or a folder with one set."""
    if path.is_dir():
        sets = list(path.glob("*-nverts.txt*"))
        return benson_files(sets[0]) if len(sets) == 1 and sets[0].is_file() else {}
    if not path.name or (path.exists() and not _PART.search(path.name)):
        return {}
    prefix = _PART.sub("", path.name)
    options = ((part, path.with_name(f"{prefix}-{part}.txt{end}")) for part in _PARTS for end in (".gz", ""))
    files = {part: file for part, file in options if file.is_file()}
    return files if files.keys() & {"nverts", "simplices"} else {}


def benson_sheet(files: dict[str, Path], account: Account) -> Sheet:
    account.format, account.place = "Benson's three files", "group"
    if missing := [part for part in _PARTS[:3] if part not in files]:
        raise account.error(f"its companion file ending in -{missing[0]}.txt is missing")
    sizes, members = _numbers(files["nverts"], np.int64), _numbers(files["simplices"], np.int64)
    times = _numbers(files["times"], np.float64)
    if len(sizes) != len(times) or sizes.sum() != len(members) or (sizes < 0).any():
        raise account.error(
            f"the files disagree: {len(sizes):,} groups with {sizes.sum():,} members, "
            f"but {len(times):,} times and {len(members):,} members listed"
        )
    coded = from_numpy(members).dictionary_encode()
    if "node-labels" in files:
        labels = _labels(files["node-labels"], coded.dictionary.to_pylist(), account)
        coded = pa.DictionaryArray.from_arrays(coded.indices, labels)
    groups = pa.LargeListArray.from_arrays(from_numpy(np.cumsum(np.append(0, sizes))), coded)
    sheet = table_sheet(pa.table({"members": groups, "time": from_numpy(times)}), account)
    sheet.defaults = {"group": "members"}
    return sheet


def _numbers(path: Path, kind: type) -> np.ndarray:
    account = Account(str(path))
    with open_bytes(path, account) as file, warnings.catch_warnings(action="ignore"):
        try:
            return np.loadtxt(file.read().splitlines(), kind, ndmin=1, encoding="utf-8-sig").ravel()
        except ValueError as error:
            raise account.error(f"expected one number a line ({error})") from None


def _labels(path: Path, nodes: list[int], account: Account) -> pa.Array:
    """Nodes that share a label stay apart, as `label (id)`."""
    lines = b"".join(block.data for block in read_blocks(path, account)).decode().split("\n")
    labels = {int(found[1]): found[2].strip() for line in lines if (found := re.match(r"(\d+)\s(.*)", line))}
    if unlabelled := [node for node in nodes if not labels.get(node)]:
        raise account.error(f"{path.name} has no label for node {unlabelled[0]}")
    uses = Counter(labels[node] for node in nodes)
    return texts(labels[node] if uses[labels[node]] == 1 else f"{labels[node]} ({node})" for node in nodes)
