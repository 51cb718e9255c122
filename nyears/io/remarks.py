"""What deserves a second look in a graph that was read without error."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nyears.common.arrays import from_numpy, to_numpy
from nyears.graph.temporal import TemporalGraph
from nyears.io.account import shown
from nyears.io.edges import Edges
from nyears.io.names import as_names

# What pandas and spreadsheets make of whole numbers.
_SPOILED = r"(?i)^(\d+\.0+|[\d.]+e\+\d+|\d{1,3}([, ]\d{3})+|n/?a|nan|null|none)$"


def graph_remarks(graph: TemporalGraph, edges: Edges) -> list[str]:
    return [*name_remarks(edges.names), *_two_sides(graph, edges)]


def name_remarks(names: pa.Array) -> list[str]:
    return [*_case_twins(names), *_spoiled_numbers(names)]


def _spoiled_numbers(names: pa.Array) -> list[str]:
    numbered = pc.ascii_is_decimal(names)
    if 4 * numbered.true_count < len(names):
        return []
    others = names.filter(pc.invert(numbered))
    spoiled = others.filter(pc.match_substring_regex(others, _SPOILED))
    if not len(spoiled):
        return []
    return [
        f"among numbered nodes, {len(spoiled):,} such as {shown(spoiled[0].as_py())} look like altered or "
        "missing numbers; names are text, so each is a node of its own"
    ]


def _case_twins(names: pa.Array) -> list[str]:
    lower = as_names(names, fold_case=True)
    if lower.equals(names) or len((coded := lower.dictionary_encode()).dictionary) == len(names):
        return []
    codes = to_numpy(coded.indices)
    twins = np.bincount(codes)[codes] > 1
    first, second = names.filter(from_numpy(codes == codes[twins.argmax()])).to_pylist()[:2]
    return [
        f"{np.count_nonzero(twins):,} names differ from another only in letter case, such as {shown(first)} "
        f"and {shown(second)}; --fold-case merges them"
    ]


def _two_sides(graph: TemporalGraph, edges: Edges) -> list[str]:
    if graph.bipartite or "source" not in edges.account.columns:
        return []
    is_source = np.zeros(graph.node_count, bool)
    is_source[graph.source] = True
    if is_source[graph.target].any():
        return []
    return [
        "no name is in both columns; if they hold two kinds of node, pass --bipartite; "
        "if each row puts a member in a group, name the columns with --group and --member"
    ]
