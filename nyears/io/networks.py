"""Formats made for graphs, which say what they hold: Matrix Market, DIMACS, Pajek and KONECT."""

import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from nyears.common.arrays import from_numpy
from nyears.common.memory import usable_memory
from nyears.io.account import Account
from nyears.io.blocks import Block, whole_text
from nyears.io.delimited import delimited_sheet
from nyears.io.header import Wanted
from nyears.io.names import distinct_labels
from nyears.io.sheet import Sheet, table_sheet

BYTES_PER_NODE = 200  # a tiny file can announce any number of nodes


def matrix_market_sheet(blocks: Iterable[Block], account: Account, wanted: Wanted) -> Sheet:
    """Each stored entry is one link. SciPy's reader would add the mirror image, and needs a banner."""
    text = whole_text(blocks)
    if not (size := re.match(r"(?:%.*\n|\s)*+(\d+)[ \t]+\1[ \t]+(\d+)[ \t]*\n", text)):
        raise account.error("a graph is a square matrix in coordinate form, which starts with 'n n entries'")
    return _numbered_sheet(text[size.end() :].split("\n"), int(size[1]), int(size[2]), account)


def dimacs_sheet(blocks: Iterable[Block], account: Account, wanted: Wanted) -> Sheet:
    text = whole_text(blocks)
    nodes, links = re.findall(r"(?m)^p +\w+ +(\d+) +(\d+)", text)[0]
    return _numbered_sheet(re.findall(r"(?m)^[ae]\s(.*)", text), int(nodes), int(links), account)


def pajek_sheet(blocks: Iterable[Block], account: Account, wanted: Wanted) -> Sheet:
    labels: dict[int, str] = {}
    links, count = [], 0
    for name, rest, body in re.findall(r"(?m)^\*(\w+)(.*)\n((?:[^*\n].*\n|\n)*)", whole_text(blocks)):
        rows = [line.split() for line in body.split("\n") if line.strip() and not line.startswith("%")]
        if name.lower() == "vertices":
            count = count or int(re.findall(r"\d+|$", rest)[0] or 0)
            vertices = re.findall(r'(?m)^[ \t]*(\d+)[ \t]+(?:"(.+?)"|([^\s"]+))', body)
            labels |= {int(node): quoted or bare for node, quoted, bare in vertices}
        elif name.lower() in ("edges", "arcs"):  # drawing instructions may follow the weight
            weighted = (row if row[2:] and not row[2].isalpha() else [*row[:2], "1"] for row in rows)
            links += [" ".join(row[:3]) for row in weighted]
        elif name.lower() in ("edgeslist", "arcslist"):
            links += [f"{row[0]} {other} 1" for row in rows for other in row[1:]]
        elif name.lower() != "network":
            raise account.error(f"Pajek's *{name} is not read; save the network alone, with *Edges or *Arcs")
    return _numbered_sheet(links, count, len(links), account, labels)


def konect_sheet(blocks: Iterator[Block], account: Account, wanted: Wanted) -> Sheet:
    """The third column is a multiplicity or a rating, which is no length."""
    first = next(blocks)
    sheet = delimited_sheet(chain([first], blocks), account, wanted)
    sheet.header = ["source", "target", "count", "time", *[""] * sheet.width][: sheet.width]
    account.format, sheet.defaults = "KONECT", {"bipartite": b"bip" in first.data.lstrip()[:6]}
    return sheet


def _numbered_sheet(lines: list[str], nodes: int, links: int, account: Account, labels: Any = None) -> Sheet:
    """Lines of two nodes, numbered from 1, and perhaps a weight."""
    account.place = "link"
    if not links or nodes > (most := usable_memory() // BYTES_PER_NODE):
        raise account.error(f"the limit here is {most:,} nodes" if links else "it has no links")
    try:
        with warnings.catch_warnings(action="ignore"):  # of no lines, which is reported below
            entries = np.loadtxt(lines, comments="%", ndmin=2)
    except ValueError as error:
        raise account.error(f"a link cannot be read ({str(error).split(';')[0]})") from None
    if (width := entries.shape[1]) not in (2, 3) or len(entries) != links:
        raise account.error(f"it announces {links:,} links, but has {len(entries):,} of {width} numbers")
    ends = entries[:, :2]
    if (wrong := ~((ends >= 1) & (ends <= nodes) & (ends == np.floor(ends))).all(axis=1)).any():
        raise account.error(f"nodes are numbered from 1 to {nodes:,}", int(wrong.argmax()) + 1)
    names, columns = from_numpy(np.arange(1, nodes + 1)), [from_numpy(end.astype(np.int64)) for end in ends.T]
    if labels:
        names = distinct_labels({node: labels.get(node, str(node)) for node in range(1, nodes + 1)})
        columns = [names.take(from_numpy(end.astype(np.int64) - 1)) for end in ends.T]
    columns += map(from_numpy, entries.T[2:])
    sheet = table_sheet(pa.table(dict(zip(("source", "target", "weight"), columns, strict=False))), account)
    sheet.nodes, sheet.numbered = names, bool(labels) and not any(map(str.isdigit, labels.values()))
    return sheet
