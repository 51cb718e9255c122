"""Networks to set beside the default: a dense one on the legends, and the default without a plane."""

import torch
from torch import Tensor, nn

from nyears.forecast.model.networks import Network, Standardise, TimelineNetwork
from nyears.images.between import PAIR_LEGEND
from nyears.images.ends import END_LEGEND
from nyears.images.timeline import TimelineRenderer

NAMES = [plane.name for plane in TimelineRenderer.planes]
LEGENDS = {"first end: legend": END_LEGEND, "second end: legend": END_LEGEND, "pair: legend": PAIR_LEGEND}


class DenseNetwork(Network):
    def __init__(self) -> None:
        super().__init__()
        width = sum(map(len, LEGENDS.values()))
        self.standardise = Standardise(width, floor=0.1)
        hidden = [
            nn.Linear(width, 128),
            nn.SiLU(),
            nn.Dropout(0.1),
            nn.Linear(128, 64),
            nn.SiLU(),
            nn.Dropout(0.1),
        ]
        self.layers = nn.Sequential(*hidden, nn.Linear(64, 1))

    def adapt(self, images: Tensor) -> None:
        self.standardise.adapt(self._legends(images))

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(self.standardise(self._legends(images)))[:, 0]

    @staticmethod
    def _legends(images: Tensor) -> Tensor:
        cells = images.flatten(2)
        return torch.cat([cells[:, NAMES.index(name), : len(legend)] for name, legend in LEGENDS.items()], 1)


class Blinkered(TimelineNetwork):
    """Trains and scores with some planes blank."""

    def __init__(self, hidden: tuple[str, ...]) -> None:
        super().__init__()
        shown = [not any(name.endswith(part) for part in hidden) for name in NAMES]
        self.register_buffer("shown", torch.tensor(shown).float()[:, None, None])

    def adapt(self, images: Tensor) -> None:
        super().adapt(images * self.get_buffer("shown"))

    def with_activity(self, images: Tensor) -> tuple[Tensor, Tensor]:
        return super().with_activity(images * self.get_buffer("shown"))
