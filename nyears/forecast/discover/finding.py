"""From a question to a table of forecasts."""

from typing import TYPE_CHECKING

from nyears.common.progress import note, progress
from nyears.forecast.discover.evidence import evidence_table
from nyears.forecast.discover.leaders import Leaders
from nyears.forecast.discover.names import Names
from nyears.forecast.discover.search import Search
from nyears.forecast.discover.space import make_spaces
from nyears.forecast.scorer import Scorer

if TYPE_CHECKING:
    import pandas as pd


def discover(
    scorer: Scorer,
    top: int = 100,
    *,
    nodes: Names | None = None,
    between: tuple[Names, Names] | None = None,
    per_node: bool = False,
    max_degree: int | None = None,
) -> "pd.DataFrame":
    spaces = make_spaces(scorer.snapshot, nodes, between, max_degree)
    total = sum(space.pair_count(once=not per_node) for space in spaces)
    with progress("Searching", total=total, unit="pairs") as bar:
        search = Search(scorer.log_odds, Leaders(top, per_node), bar)
        for space in spaces:
            search.everything(space, scorer.renderer.rank)
    note(f"Searched exhaustively: all {total:,} unlinked pairs")
    a, b, _ = search.leaders.best()
    scores = {"probability": scorer.probability(a, b)}
    return evidence_table(scorer.snapshot, scorer.renderer.horizon, a, b, scores).to_pandas()
