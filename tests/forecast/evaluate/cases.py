"""A graph with awkward names, and its backtest, made once for all the tests that read them."""

from functools import cache

import numpy as np
import pandas as pd

from nyears import Forecaster, read_graph
from nyears.graph.generate import generate_graph

QUICK = {"device": "cpu", "training": {"cutoffs": 4, "samples": 8000, "batch_size": 128, "test_pairs": 1000}}
MARKUP = "<b>É</b> $\\nope$ </script><img src=x onerror=document.title='broken'>"


def events(nodes=200, count=4000):
    return generate_graph(nodes, count, seed=3).to_table().to_pandas()


@cache
def marked_graph():
    """Every name in the first third of the alphabet ends in MARKUP."""
    table = events()
    for end in ("source", "target"):
        table[end] = table[end].mask(table[end] < "i", table[end] + f" {MARKUP}")
    return read_graph(table)


@cache
def two_sided_graph():
    """The same names stand on both sides."""
    return read_graph(events(150, 3000), bipartite=True)


@cache
def marked_backtest():
    return Forecaster(years=3, **QUICK).backtest(marked_graph(), cutoffs=2)


def linked_pairs(graph, until):
    table = graph.to_table().to_pandas()
    table = table[pd.to_datetime(table.date) <= np.datetime64(until)]
    return set(map(frozenset, zip(table.source, table.target, strict=True)))
