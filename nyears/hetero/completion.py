"""Completing groups: among a query's candidates, or from the whole catalogue."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from torch_geometric.data import HeteroData

from nyears.common.errors import NYearsError
from nyears.common.progress import progress
from nyears.graph.lists import Lists, ranks_within
from nyears.hetero.graph import GOES_WITH, IN_CATEGORY, PRODUCT
from nyears.hetero.network import AGAINST_RANDOM, AGAINST_RIVALS
from nyears.hetero.problem import names_of
from nyears.hetero.scorer import Scorer
from nyears.hetero.tables import NamedTable, examples
from nyears.io import as_names

# Queries are answered in batches of about this many candidates.
BATCH = 1 << 17


@dataclass(frozen=True)
class Queries:
    """`offered` is each query's own candidates, or with `search` one list that all of them choose from."""

    source: NamedTable
    labels: pa.Array
    context: Lists
    offered: Lists
    search: bool

    @classmethod
    def read(cls, queries: Any, data: HeteroData, search: bool, category: str | None) -> Self:
        table, ids = NamedTable.read(queries, "the queries"), names_of(data, PRODUCT)
        context = table.lists("incomplete_outfit", ids)
        labels = table.column("outfit_id") if "outfit_id" in table else pa.array(np.arange(len(context)))
        search = search or "candidates" not in table
        offered = Lists.from_rows(np.arange(len(ids))[None]) if search else table.lists("candidates", ids)
        for name, lists in (("incomplete_outfit", context), ("candidates", offered)):
            if not lists.sizes.all():
                raise NYearsError(
                    f"{table.label}: {name} is empty for {examples(labels.filter(lists.sizes == 0))}"
                )
        if category is not None:
            offered = offered.keep(np.isin(offered.members, _products_in(data, category)))
        return cls(table, labels, context, offered, search)

    def batch(self, rows: np.ndarray) -> tuple[Lists, Lists]:
        """Contexts and candidates. What a group has already is not missing from it."""
        context, offered = self.context.take(rows), self.offered.take(rows * (not self.search))
        return context, offered.keep(~context.contain(offered.owners, offered.members))


def _products_in(data: HeteroData, category: str) -> np.ndarray:
    if IN_CATEGORY not in data.edge_types:
        raise NYearsError(f"no product has the category {category!r}; this graph has no categories")
    names = names_of(data, "category")
    number = pc.index(names, str(category).strip()).as_py()
    if number < 0:
        raise NYearsError(f"no product has the category {category!r}; the categories are {examples(names)}")
    products, categories = data[IN_CATEGORY].edge_index.cpu().numpy()
    return products[categories == number]


def complete(
    scorer: Scorer, queries: Queries, data: HeteroData, top: int | None, popular: bool
) -> tuple[pa.Table, np.ndarray]:
    """The best `top` products for each query, and the query that each row answers.

    Ties go to the first id in name order, so the order of the candidates never matters.
    """
    output = AGAINST_RANDOM if popular or queries.search else AGAINST_RIVALS
    ids = names_of(data, PRODUCT).cast(data[PRODUCT].get("id_type", pa.large_string()))
    count = len(queries.context)
    costs = np.broadcast_to(queries.offered.sizes, count)
    found: list[tuple[np.ndarray, ...]] = []
    with progress("completing", total=count, unit="queries") as bar:
        for rows in np.split(np.arange(count), np.flatnonzero(np.diff(np.cumsum(costs) // BATCH)) + 1):
            context, offered = queries.batch(rows)
            scores = scorer.scores(GOES_WITH, context, offered)[:, output]
            ranks = ranks_within(offered.sizes)
            wanted = ranks < (top or 1)
            best = np.lexsort((-scores, offered.owners))[wanted]
            found.append((rows[offered.owners[best]], offered.members[best], ranks[wanted] + 1, scores[best]))
            # A query with nothing left to choose from still gets its row, with blanks.
            stuck = rows[offered.sizes == 0]
            found.append(
                (stuck, *(np.zeros(len(stuck), dtype) for dtype in (np.int64, np.int64, np.float32)))
            )
            bar.update(len(rows))
    owners, products, ranks, scores = map(np.concatenate, zip(*found, strict=True))
    blank = ranks == 0
    columns = {
        "outfit_id": queries.labels.take(owners),
        "predicted_product": ids.take(pa.array(products, mask=blank)),
    }
    if top is not None:
        columns |= {"rank": pa.array(ranks, mask=blank), "score": pa.array(scores, mask=blank)}
    order = np.argsort(owners, kind="stable")
    return pa.table(columns).take(order), owners[order]


def accuracy(queries: Queries, predictions: pa.Table, owners: np.ndarray) -> tuple[int, int]:
    """How many queries have their `missing_product` among their predictions, and how many name one."""
    if "missing_product" not in queries.source:
        return 0, 0
    answers = queries.source.names("missing_product")
    hits = pc.equal(answers.take(owners), as_names(predictions["predicted_product"]))
    return pc.sum(hits, min_count=0).as_py(), pc.sum(pc.not_equal(answers, ""), min_count=0).as_py()
