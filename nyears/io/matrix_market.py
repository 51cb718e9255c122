"""Matrix Market files, whose nodes are named 1 to n."""

import io
import warnings
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from nyears.common.arrays import from_numpy
from nyears.io.account import Account
from nyears.io.blocks import Block
from nyears.io.sheet import Sheet, table_sheet

MOST_NODES = 100_000_000


def matrix_market_sheet(blocks: Iterable[Block], account: Account) -> Sheet:
    """Each stored entry is one link. SciPy's reader would add the mirror image, and needs a banner."""
    account.format, account.place = "Matrix Market", "entry"
    file = io.BytesIO(b"".join(block.data for block in blocks))
    size = next((line for line in file if line.strip() and not line.startswith(b"%")), b"").split()
    if len(size) != 3 or not all(map(bytes.isdigit, size)) or size[0] != size[1]:
        raise account.error("a graph is a square matrix in coordinate form, which starts with 'n n entries'")
    node_count, entry_count = int(size[0]), int(size[2])
    if node_count > MOST_NODES or not entry_count:
        raise account.error(f"it must have at least one entry and at most {MOST_NODES:,} nodes")
    try:
        with warnings.catch_warnings(action="ignore"):  # of no entries, which is reported below
            entries = np.loadtxt(file, comments="%", ndmin=2)
    except ValueError as error:
        raise account.error(f"an entry cannot be read ({str(error).split(';')[0]})") from None
    if len(entries) != entry_count or entries.shape[1] not in (2, 3):
        raise account.error(
            f"it announces {entry_count:,} entries, but has {len(entries):,} of {entries.shape[1]} numbers"
        )
    ends = entries[:, :2]
    if (wrong := ~((ends >= 1) & (ends <= node_count) & (ends == np.floor(ends))).all(axis=1)).any():
        raise account.error(f"nodes are numbered from 1 to {node_count:,}", int(wrong.argmax()) + 1)
    columns = [*ends.T.astype(np.int64), *entries.T[2:]]
    names = ["source", "target", "weight"][: len(columns)]
    sheet = table_sheet(pa.Table.from_arrays(list(map(from_numpy, columns)), names), account)
    sheet.nodes = from_numpy(np.arange(1, node_count + 1)).cast(pa.large_string())
    return sheet
