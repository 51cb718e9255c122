"""Three places where fastai must treat a Transform of pairs differently. Other data passes through as before.

fastai draws test items with the validation transform and never tells it so. That transform draws the past,
since it needs the time after it for labels, so a forecast has to swap it for one that draws the present.
"""

from abc import abstractmethod
from functools import wraps
from typing import Any

from fastai.data import core
from fastai.interpret import Interpretation
from fastai.learner import Learner
from fastcore.foundation import L
from fasttransform import ItemTransform, Transform

from nyears.forecast.pair_image import PairImage


class PairTransform(ItemTransform):
    @abstractmethod
    def for_forecasts(self) -> Transform:
        """What draws pairs that have no label yet."""


def _pipelines(dataset: Any) -> list[Any]:
    """Those of a `TfmdLists` or `Datasets` that draw pairs."""
    parts = dataset.tls if isinstance(dataset, core.Datasets) else [dataset]
    pipelines = [part.tfms for part in parts if isinstance(part, core.TfmdLists)]
    return [each for each in pipelines if any(isinstance(step, PairTransform) for step in each.fs)]


_test_set, _one_batch, _interpreted = core.test_set, Learner.one_batch, Interpretation.__getitem__


@wraps(_test_set)
def _test_set_of_the_present(
    dsets: Any, test_items: Any, rm_tfms: Any = None, with_labels: bool = False
) -> Any:
    tests = _test_set(dsets, test_items, rm_tfms, with_labels)
    for pipeline in () if with_labels else _pipelines(tests):
        pipeline.fs = pipeline.fs.map(
            lambda step: step.for_forecasts() if isinstance(step, PairTransform) else step
        )
    return tests


@wraps(_one_batch)
def _one_batch_of_bare_images(self: Learner, i: int, b: Any) -> None:
    # Eval mode gives no tuples, and fastai would take a batch's first image for the input.
    _one_batch(self, i, (b,) if isinstance(b, PairImage) else b)


@wraps(_interpreted)
def _interpreted_at_their_own_cutoff(self: Interpretation, idxs: Any) -> tuple[Any, ...]:
    # fastai would redraw the training set's pairs, or any others, at the validation cutoff.
    if not _pipelines(self.dl.dataset):
        return _interpreted(self, idxs)
    rows = list(L(idxs.tolist() if hasattr(idxs, "tolist") else idxs))
    chosen = self.dl.new(get_idxs=lambda: rows, n=len(rows), drop_last=False, num_workers=0)
    found = self.learn.get_preds(dl=chosen, with_input=True, with_decoded=True, act=self.act, reorder=False)
    return *found, self.losses[rows]


core.test_set = _test_set_of_the_present
Learner.one_batch = _one_batch_of_bare_images
Interpretation.__getitem__ = _interpreted_at_their_own_cutoff
