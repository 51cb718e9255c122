"""Austin Benson's groups: NAME-nverts.txt, NAME-simplices.txt, NAME-times.txt and NAME-node-labels.txt."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from nyears.common.arrays import from_numpy
from nyears.io.account import Account
from nyears.io.blocks import read_blocks, whole_text
from nyears.io.names import distinct_labels
from nyears.io.sheet import Sheet, table_sheet

_PARTS = ("nverts", "simplices", "times", "node-labels")
_PART = re.compile(rf"-({'|'.join(_PARTS)})\.txt(\.gz)?$")


def benson_files(path: Path) -> dict[str, Path]:
    """The files of the set that `path` means: one of them, their common prefix, or a folder with one set."""
    if path.is_dir() and len(sets := list(path.glob("*-nverts.txt*"))) == 1:
        path = sets[0]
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
    text = {part: whole_text(read_blocks(file, account)) for part, file in files.items()}
    try:
        sizes, members = (np.fromstring(text[part], np.int64, sep=" ") for part in _PARTS[:2])
        times = np.fromstring(text["times"], sep=" ")
    except ValueError:
        raise account.error("expected one number a line in each of the three files") from None
    if len(sizes) != len(times) or sizes.sum() != len(members) or (sizes < 0).any():
        found = f"{len(times):,} times and {len(members):,} members are listed"
        raise account.error(
            f"the files disagree: {len(sizes):,} groups have {sizes.sum():,} members, but {found}"
        )
    coded = from_numpy(members).dictionary_encode()
    if "node-labels" in files:
        labels = {
            int(node): label for node, label in re.findall(r"(?m)^(\d+)[ \t]+(.*\S)", text["node-labels"])
        }
        if unlabelled := [node for node in coded.dictionary.to_pylist() if node not in labels]:
            raise account.error(f"{files['node-labels'].name} has no label for node {unlabelled[0]}")
        names = distinct_labels({node: labels[node] for node in coded.dictionary.to_pylist()})
        coded = pa.DictionaryArray.from_arrays(coded.indices, names)
    groups = pa.LargeListArray.from_arrays(from_numpy(np.cumsum(np.append(0, sizes))), coded)
    return table_sheet(pa.table({"members": groups, "time": from_numpy(times)}), account)
