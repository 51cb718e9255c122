"""From a question to a table of forecasts."""

from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nyears.common.errors import NYearsError
from nyears.common.progress import note
from nyears.forecast.discover.evidence import evidence_table
from nyears.forecast.discover.leaders import Leaders, Pairs
from nyears.forecast.discover.names import Names
from nyears.forecast.discover.search import Search
from nyears.forecast.discover.space import Space, make_spaces
from nyears.forecast.scorer import Scorer

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 50_000_000


class Effort(NamedTuple):
    """How many pairs the model scores."""

    affordable: int  # this many are always searched exhaustively
    for_a_node: int  # in a shortlist, for each node searched
    for_a_row: int  # and for each row of the answer
    samples: int  # for each fit of a cheap score


FAST = Effort(5_000_000, 128, 16, 32_768)
SLOW = Effort(10_000, 0, 16, 1024)


def discover(
    scorer: Scorer,
    top: int = 100,
    *,
    nodes: Names | None = None,
    between: tuple[Names, Names] | None = None,
    per_node: bool = False,
    max_degree: int | None = None,
    surprising: bool = False,
    exhaustive: bool | None = None,
    budget: int | None = None,
) -> "pd.DataFrame":
    """The `top` unlinked pairs, best first: `source`, `target`, `probability`, then evidence.

    nodes: only pairs with this name, or with one of these names.
    between: only pairs with an end in each of two lists of names.
    per_node: `top` for each node (or each of `nodes`, or of the first list), instead of overall.
    max_degree: leave out nodes with more neighbours than this, other than `nodes`.
    surprising: rank by `lift`, the probability over the one `expected` from the ends' popularity.
    exhaustive: score every pair (True) or a shortlist (False). By default, every pair if that is affordable.
    budget: about how many pairs to score for a shortlist. By default it grows with the nodes and with `top`.

    `attrs["search"]` holds `exhaustive`, the number of `pairs` that qualify, and how many were `scored`.
    """
    for name, count in {"top": top, "max_degree": max_degree, "budget": budget}.items():
        if (count is not None or name == "top") and not (isinstance(count, Integral) and count >= 1):
            raise NYearsError(f"{name} must be a whole number from 1, not {count!r}")
    if not isinstance(per_node, bool | np.bool_):
        raise NYearsError("per_node is True or False; top says how many pairs each node gets")
    snapshot = scorer.snapshot
    counted = [
        (space, space.pair_count(once=not per_node))
        for space in make_spaces(snapshot, nodes, between, max_degree)
    ]
    spaces, pairs = [space for space, count in counted if count], sum(count for _, count in counted)
    sources = sum(len(space.sources) for space in spaces)
    rows = min(top * sources if per_node else top, pairs)
    if rows > MOST_ROWS:
        raise NYearsError(f"the answer would have {rows:,} rows, and the most is {MOST_ROWS:,}; lower top")

    effort = FAST if scorer.fast else SLOW
    affordable = budget or effort.affordable
    if budget is None:
        searched = sum(len(np.union1d(space.sources, space.targets)) for space in spaces)
        budget = effort.for_a_node * (sources if per_node else searched) + effort.for_a_row * rows
        budget = max(budget, effort.affordable // 20 if effort.for_a_node else effort.affordable // 2)
        affordable = max(affordable, 2 * budget)
    if exhaustive is None or not pairs:
        exhaustive = pairs <= affordable
    search = Search(
        scorer,
        Leaders(top, per_node),
        surprising=surprising,
        samples=effort.samples,
        total=pairs if exhaustive else budget,
    )
    with search.bar:
        for space in spaces:
            if exhaustive:
                search.everything(space)
            elif per_node:
                search.shortlist_for_each(space, min(max(budget // sources, top), len(space.targets)))
            else:
                ways = [space] if np.array_equal(space.sources, space.targets) else [space, space.reversed()]
                for way in ways:
                    search.shortlist_overall(way, budget // (len(ways) * len(spaces)))
    note(
        f"Searched exhaustively: all {pairs:,} unlinked pairs"
        if exhaustive
        else f"Searched a shortlist: scored {search.scored:,} of {pairs:,} unlinked pairs; --exhaustive scores all"
    )
    frame = _frame(search, spaces, search.leaders.best())
    frame.attrs["search"] = {"exhaustive": bool(exhaustive), "pairs": int(pairs), "scored": search.scored}
    return frame


def _frame(search: Search, spaces: list[Space], best: Pairs) -> "pd.DataFrame":
    scorer, (a, b, _) = search.scorer, best
    if scorer.snapshot.graph.bipartite:
        swap = a > b
    elif search.leaders.per_node or not spaces:
        swap = np.zeros(len(a), bool)
    else:
        (space,) = spaces
        is_source, is_target = space.mask(space.sources), space.mask(space.targets)
        swap = is_source[b] & is_target[a] & ((a > b) | ~(is_source[a] & is_target[b]))
    a, b = np.where(swap, b, a), np.where(swap, a, b)
    scores = {"probability": scorer.probability(a, b)}
    if search.surprising:
        scores["expected"] = search.popularity.expected(a, b)
        scores["lift"] = scores["probability"] / scores["expected"]
    return evidence_table(scorer.snapshot, scorer.renderer.horizon, a, b, scores).to_pandas()
