"""How much of a space to score."""

from typing import NamedTuple

import numpy as np

from nyears.common.errors import NYearsError
from nyears.forecast.discover.space import Space

MOST_ROWS = 20_000_000


class Effort(NamedTuple):
    """Numbers of pairs for the model to score."""

    affordable: int  # this many are searched exhaustively
    samples: int  # for each fit of a cheap score
    overall: tuple[
        int, int, int
    ]  # a shortlist's pairs: at least, and more for each node and each row asked for
    per_node: tuple[int, int]  # each node's pairs: at least, and more for each row asked for


FAST = Effort(5_000_000, 32_768, (100_000, 48, 100), (128, 12))
SLOW = Effort(10_000, 1024, (3000, 0, 10), (8, 3))  # for networks that read the whole image of every pair


class Plan(NamedTuple):
    spaces: list[Space]  # none is empty
    pairs: int  # in them
    exhaustive: bool
    budget: int  # about how many will be scored
    samples: int


def make_plan(
    spaces: list[Space], top: int, per_node: bool, effort: Effort, exhaustive: bool | None, budget: int | None
) -> Plan:
    counts = [space.pair_count(once=not per_node) for space in spaces]
    spaces, pairs = [space for space, count in zip(spaces, counts, strict=True) if count], int(sum(counts))
    sources = sum(len(space.sources) for space in spaces)
    rows = min(top * sources if per_node else top, pairs)
    if rows > MOST_ROWS:
        raise NYearsError(
            f"the answer would have {rows:,} rows and the limit is {MOST_ROWS:,}; ask for fewer"
        )

    if per_node:
        usual = int(np.dot(effort.per_node, (sources, rows)))
    else:
        nodes = sum(len(np.union1d(space.sources, space.targets)) for space in spaces)
        usual = int(np.dot(effort.overall, (1, nodes, rows)))
    if exhaustive is None:
        exhaustive = pairs <= (budget or max(effort.affordable, 2 * usual))
    # A shortlist must have room for the answer, though rounds score some pairs again.
    budget = max(budget or usual, rows if per_node else 20 * rows)
    exhaustive = exhaustive or rows == pairs
    return Plan(spaces, pairs, exhaustive, pairs if exhaustive else budget, effort.samples)
