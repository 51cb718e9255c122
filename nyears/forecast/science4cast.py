"""Score a Science4Cast file's pairs, and judge them by its labels."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nyears.common.arrays import to_numpy
from nyears.common.errors import NYearsError
from nyears.common.threads import using_threads
from nyears.forecast.forecaster import Forecaster
from nyears.forecast.score.tables import named_pairs, scored_tables
from nyears.io import Science4Cast


class Solved(NamedTuple):
    scores: pa.Table
    auc: dict[str, float]  # by kind of pair; empty without labels


def solve(task: Science4Cast, model: Forecaster) -> Solved:
    """Score the task's pairs with a model that was trained as of its cutoff."""
    from sklearn.metrics import roc_auc_score

    with using_threads(model.config.threads):
        pairs = named_pairs(task.graph, task.pairs)
        scores = pa.concat_tables(scored_tables(model.scorer(task.graph, task.as_of), pairs))
    if task.labels is None:
        return Solved(scores, {})
    labels = np.asarray(task.labels).astype(bool)
    if labels.all() or not labels.any():
        raise NYearsError("all of the file's labels are the same, so there is no AUC")
    probability = np.nan_to_num(to_numpy(scores["probability"]))  # a pair without one ranks last
    has_newcomer = scores["status"].to_numpy() == "new_node"
    kinds = {
        "all pairs": slice(None),
        "both ends linked before": ~has_newcomer,
        "an end with no link yet": has_newcomer,
    }
    auc = {
        kind: float(roc_auc_score(labels[rows], probability[rows]))
        for kind, rows in kinds.items()
        if labels[rows].any() and not labels[rows].all()
    }
    return Solved(scores, auc)
