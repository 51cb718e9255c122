"""Steady histories, and the ways in which real files spoil them."""

import numpy as np
import pandas as pd

END = pd.Timestamp("2020-03-31")


def steady(per_day=8, start="2012-01-01", end=END, nodes=3000, seed=0):
    rng, days = np.random.default_rng(seed), pd.date_range(start, end)
    dates = days.repeat(rng.poisson(per_day, len(days)))
    source = rng.integers(nodes, size=len(dates))
    target = (source + rng.integers(1, nodes, len(dates))) % nodes
    return pd.DataFrame({"source": source, "target": target, "date": dates})


def with_rows(table, *dates):
    return pd.concat([table, table.tail(len(dates)).assign(date=list(dates))]) if dates else table


def without(table, first, last):
    return table[~table.date.between(first, last)]


def by_year(table):
    return table.assign(date=table.date.dt.year)


def by_month(table):
    return table.assign(date=table.date.dt.to_period("M").dt.start_time)


def stamped(table, day, share=0.3):
    """Some of the rows up to `day` carry that day instead of their own."""
    lost = (np.random.default_rng(0).random(len(table)) < share) & (table.date <= day)
    return table.assign(date=table.date.mask(lost, pd.Timestamp(day)))


def thinned(table, kept):
    """`kept` gives the chance that a row stays, from its date."""
    return table[np.random.default_rng(0).random(len(table)) < kept(table.date)]
