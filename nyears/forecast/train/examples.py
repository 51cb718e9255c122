"""One window's labelled pairs, ready to be drawn in batches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nyears.forecast.outcome import Outcome
from nyears.forecast.sampling import TrainingPairs
from nyears.images.axes import SIZE
from nyears.images.between import PAIR_PLANES
from nyears.images.renderer import Renderer
from nyears.images.timeline import TimelineRenderer


@dataclass
class _Painted:
    """Timeline images in half precision, with each node's planes stored once."""

    ends: Tensor  # [nodes, planes, 8, 8]
    slots: Tensor  # [pairs, 2]: rows of `ends`
    between: Tensor  # [pairs, planes, 8, 8]

    def __call__(self, rows: Tensor) -> Tensor:
        ends = self.ends.index_select(0, self.slots[rows].flatten()).view(len(rows), -1, SIZE, SIZE)
        return torch.cat([ends, self.between.index_select(0, rows)], 1).float()


class Examples:
    """The timeline layout is drawn here and now, so that its snapshot can go. Others draw on demand."""

    def __init__(self, renderer: Renderer, outcome: Outcome, pairs: TrainingPairs) -> None:
        snapshot = renderer.snapshot
        ends = np.stack(renderer.order(pairs.a, pairs.b), axis=1)
        self.label, self.newcomers, self.shape = pairs.label, pairs.newcomers, renderer.shape
        self.offset = pairs.offset + np.float32(outcome.log_base_rate)
        self.share_of_horizon = (outcome.end - snapshot.cutoff) / renderer.horizon
        self.link_count = outcome.known_links.shape[1]
        self.new_links = np.r_[outcome.link_counts[snapshot.nodes], 0][ends].astype(np.float32)
        self.draw: Callable[[Tensor], Tensor] = (
            _paint(renderer, ends) if isinstance(renderer, TimelineRenderer) else _on_demand(renderer, ends)
        )

    def __len__(self) -> int:
        return len(self.label)


def _paint(renderer: TimelineRenderer, ends: np.ndarray) -> _Painted:
    nodes, slots = np.unique(ends, return_inverse=True)
    between = np.empty((len(ends), len(PAIR_PLANES), SIZE * SIZE), np.float16)
    first, second = ends.T.copy()
    renderer.map_pairs(first, second, lambda planes, *_: torch.from_numpy(planes).half().numpy(), between)
    return _Painted(
        torch.from_numpy(renderer.ends.draw(nodes)).half(),
        torch.from_numpy(slots.reshape(-1, 2)),
        torch.from_numpy(between).unflatten(2, (SIZE, SIZE)),
    )


def _on_demand(renderer: Renderer, ends: np.ndarray) -> Callable[[Tensor], Tensor]:
    return lambda rows: torch.from_numpy(renderer.draw(*ends[rows.numpy()].T))


class Pool:
    """Several windows' examples as one table on a device.

    A row of `targets` is the label, the sampling offset, and the two ends' new links in the window.
    `groups` tells the windows apart, and within each the pairs with no, one and two newcomers.
    """

    def __init__(self, windows: Sequence[Examples], device: str) -> None:
        self.device, self.shape, self.group_count = device, windows[0].shape, 3 * len(windows)
        targets = [np.c_[w.label, w.offset, w.new_links] for w in windows]
        self.targets = torch.tensor(np.concatenate(targets), dtype=torch.float32, device=device)
        groups = [3 * index + window.newcomers.astype(np.int64) for index, window in enumerate(windows)]
        self.groups = torch.tensor(np.concatenate(groups), device=device)
        self._bounds = torch.tensor([0, *map(len, windows)]).cumsum(0)
        self._sources = [window.draw for window in windows]
        painted = [source for source in self._sources if isinstance(source, _Painted)]
        self._painted = _joined(painted, device) if painted else None

    def __len__(self) -> int:
        return len(self.groups)

    def batch(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Images, groups and targets."""
        if self._painted:
            rows = rows.to(self.device)
            return self._painted(rows), self.groups[rows], self.targets[rows]
        rows = rows.cpu()
        window = torch.bucketize(rows, self._bounds, right=True) - 1
        images = torch.empty(len(rows), *self.shape)
        for index in window.unique().tolist():
            images[window == index] = self._sources[index](rows[window == index] - self._bounds[index])
        return images.to(self.device), self.groups[rows], self.targets[rows]


def _joined(parts: list[_Painted], device: str) -> _Painted:
    offsets = np.cumsum([0, *(len(part.ends) for part in parts)])
    slots = torch.cat([part.slots + offset for part, offset in zip(parts, offsets, strict=False)]).to(device)
    return _Painted(_moved(parts, "ends", device), slots, _moved(parts, "between", device))


def _moved(parts: list[_Painted], field: str, device: str) -> Tensor:
    """Join a field of the parts, leaving each a view of the whole, so that nothing is held twice."""
    sizes = [len(getattr(part, field)) for part in parts]
    whole = torch.empty(sum(sizes), *getattr(parts[0], field).shape[1:], dtype=torch.float16, device=device)
    for part, piece in zip(parts, whole.split(sizes), strict=True):
        setattr(part, field, piece.copy_(getattr(part, field)))
    return whole
