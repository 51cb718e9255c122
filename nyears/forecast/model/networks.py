"""Networks that turn a pair's image into the log-odds of a link."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import torch
from torch import Tensor, nn

from nyears.common.errors import NYearsError
from nyears.common.process_settings import quiet_torch_imports
from nyears.forecast.model.config import SMALL, ForecastConfig
from nyears.images.axes import SIZE
from nyears.images.between import PAIR_LEGEND, PAIR_PLANES
from nyears.images.ends import END_LEGEND, END_PLANES
from nyears.images.node_ids import NodeIdRenderer
from nyears.images.timeline import TimelineRenderer

with quiet_torch_imports():
    from fastai.layers import ConvLayer, SEResNeXtBlock

ENDS = len(END_PLANES)
PAIR_CELLS = (len(PAIR_PLANES) - 1) * SIZE * SIZE + len(PAIR_LEGEND)
CHANNELS, READING, HIDDEN, PRODUCTS, TOP = 16, 64, 64, 16, 32
TIMM_SIZES = (32, 64, 96)  # tried in turn, before the size that a timm model was designed for
ACTIVITY = 2  # a node's own future: log1p of its new links, and the log-odds that it has any


class Standardise(nn.Module):
    """Centre and scale by figures taken once, before training. `floor` keeps rare inputs from blowing up."""

    mean: Tensor
    scale: Tensor

    def __init__(self, *shape: int, floor: float) -> None:
        super().__init__()
        self.floor = floor
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("scale", torch.ones(shape))

    def adapt(self, sample: Tensor) -> None:
        self.mean.copy_(sample.mean(0))
        self.scale.copy_(1 / sample.std(0).clamp(min=self.floor))

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) * self.scale


def small_xse_resnext(channels: int) -> nn.Sequential:
    """Quarters the image twice. It ends in a grid, not a pooled vector, since position has meaning."""
    block = SEResNeXtBlock(2, CHANNELS // 2, CHANNELS // 2, groups=1, base_width=64, reduction=4, stride=2)
    return nn.Sequential(ConvLayer(channels, CHANNELS, ks=2, stride=2, padding=0), block)


class EndReader(nn.Module):
    """One end's planes, `[nodes, planes, 8, 8]`, to what it adds as a pair's first end and as its second."""

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.standardise = Standardise(len(END_LEGEND), floor=0.1)
        self.legend = nn.Sequential(
            nn.Linear(len(END_LEGEND), READING), nn.SiLU(), nn.Linear(READING, READING)
        )
        out = nn.Linear(CHANNELS * (SIZE // 4) ** 2, READING)
        nn.init.zeros_(out.weight)
        self.cnn = nn.Sequential(small_xse_resnext(ENDS - 1), nn.Flatten(), nn.Dropout(dropout), out)
        self.mix = nn.Sequential(nn.SiLU(), nn.Dropout(dropout))
        self.roles = nn.ModuleList(nn.Linear(READING, HIDDEN + PRODUCTS + 1) for _ in range(2))
        self.activity = nn.Linear(READING, ACTIVITY)

    @staticmethod
    def legend_of(planes: Tensor) -> Tensor:
        return planes[:, -1].flatten(1)[:, : len(END_LEGEND)]

    def read(self, planes: Tensor) -> Tensor:
        picture = planes[:, :-1].contiguous(memory_format=torch.channels_last)
        return self.mix(self.legend(self.standardise(self.legend_of(planes))) + self.cnn(picture))

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        reading = self.read(planes)
        return tuple(role(reading) for role in self.roles)


class PairReader(nn.Module):
    """The pair's own planes, `[pairs, planes, 64]`, and what `EndReader` made of its ends, to log-odds."""

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.standardise = Standardise(PAIR_CELLS, floor=0.5)
        self.planes = nn.Linear(PAIR_CELLS, HIDDEN)
        self.products = nn.Linear(PRODUCTS, TOP)
        self.hidden = nn.Sequential(nn.SiLU(), nn.Dropout(dropout), nn.Linear(HIDDEN, TOP))
        self.out = nn.Sequential(nn.SiLU(), nn.Linear(TOP, 1))

    @staticmethod
    def cells_of(planes: Tensor) -> Tensor:
        return planes.flatten(1)[:, :PAIR_CELLS]

    def forward(self, planes: Tensor, first: Tensor, second: Tensor) -> Tensor:
        # Standardising the weights instead of the cells lets an exported copy fold it away.
        weight = self.planes.weight * self.standardise.scale
        bias = self.planes.bias - weight @ self.standardise.mean
        hidden = nn.functional.linear(self.cells_of(planes), weight, bias)
        parts = [HIDDEN, PRODUCTS, 1]
        (added, _, alone), factors = (first + second).split(parts, 1), (first * second).split(parts, 1)[1]
        return (self.out(self.hidden(hidden + added) + self.products(factors)) + alone)[:, 0]


class Network(nn.Module):
    """`[pairs, channels, rows, columns]` to one logit a pair."""

    def adapt(self, images: Tensor) -> None:
        """Take the scale of the inputs from a sample of them."""

    def with_activity(self, images: Tensor) -> tuple[Tensor, Tensor | None]:
        """The logits and, if the network makes them, `[pairs, 2, ACTIVITY]` forecasts for the two ends."""
        return self(images), None

    def slow_parameters(self) -> list[nn.Parameter]:
        """Those that should learn at a fraction of the rate."""
        return []

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().contiguous().numpy() for name, tensor in self.state_dict().items()}


class TimelineNetwork(Network):
    """The default. Most of it reads one end at a time, so scoring runs that part once for each node."""

    def __init__(self, dropout: float = 0.1) -> None:
        super().__init__()
        self.ends, self.pair = EndReader(dropout), PairReader(dropout)

    def adapt(self, images: Tensor) -> None:
        self.ends.standardise.adapt(self.ends.legend_of(self._both_ends(images)))
        self.pair.standardise.adapt(self.pair.cells_of(images[:, 2 * ENDS :]))

    def with_activity(self, images: Tensor) -> tuple[Tensor, Tensor]:
        images = images.as_subclass(Tensor)
        readings = self.ends.read(self._both_ends(images)).unflatten(0, (-1, 2))
        roles = [role(readings[:, end]) for end, role in enumerate(self.ends.roles)]
        return self.pair(images[:, 2 * ENDS :], *roles), self.ends.activity(readings)

    def forward(self, images: Tensor) -> Tensor:
        return self.with_activity(images)[0]

    def slow_parameters(self) -> list[nn.Parameter]:
        # At the full rate the CNN learns to recognise single nodes, and recites their futures.
        return list(self.ends.cnn.parameters())

    @staticmethod
    def _both_ends(images: Tensor) -> Tensor:
        return images[:, : 2 * ENDS].reshape(-1, ENDS, SIZE, SIZE)


class WholeImageNetwork(Network):
    """Any image classifier with one output, given images enlarged to `size` if that is set."""

    def __init__(
        self, classifier: nn.Module, shape: tuple[int, int, int], size: tuple[int, int] | None
    ) -> None:
        super().__init__()
        self.standardise, self.classifier, self.size = Standardise(*shape, floor=0.5), classifier, size

    def adapt(self, images: Tensor) -> None:
        self.standardise.adapt(images)

    def forward(self, images: Tensor) -> Tensor:
        images = self.standardise(images.as_subclass(Tensor))
        if self.size:
            images = nn.functional.interpolate(images, self.size)
        return self.classifier(images.contiguous(memory_format=torch.channels_last))[:, 0]


def check_network(config: ForecastConfig) -> None:
    """Refuse a network that cannot take a step of training, before any example is drawn for it."""
    if config.network.name == SMALL:
        return
    layout, size = config.image.layout, config.image.img_shape or (SIZE, SIZE)
    shape = TimelineRenderer.shape if layout == "timeline" else (len(NodeIdRenderer.planes), *size)
    with torch.random.fork_rng([]), torch.enable_grad():
        network = make_network(config, shape)
        with _refusing(config.network.name):
            network.train()(torch.randn(2, *shape)).view(2).sum().backward()


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # over a thousand networks, and each fails in its own way
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise NYearsError(
            f"the network {name} does not work on these images ({reason}); choose another"
        ) from None


def make_network(config: ForecastConfig, shape: tuple[int, int, int]) -> Network:
    """An untrained network for images of this shape. Nothing is downloaded."""
    name, dropout, (channels, rows, columns) = config.network.name, config.network.dropout, shape
    if config.splits_by_node:
        return TimelineNetwork(dropout)
    if name == SMALL:
        size = max(rows, SIZE), max(columns, SIZE)
        cells = CHANNELS * -(-(size[0] // 2) // 2) * -(-(size[1] // 2) // 2)
        head = nn.Flatten(), nn.Dropout(dropout), nn.Linear(cells, 1)
        return WholeImageNetwork(nn.Sequential(small_xse_resnext(channels), *head), shape, size)

    from fastai.vision.models import xresnet

    if name.startswith("x") and name in xresnet.__all__:
        with _refusing(name):
            return WholeImageNetwork(getattr(xresnet, name)(c_in=channels, n_out=1, p=dropout), shape, None)

    import timm

    if name not in timm.list_models():  # which also keeps out names that timm would fetch or read
        raise NYearsError(f"no network is named {name!r}; use small, a fastai xresnet or a timm model")
    known = timm.get_pretrained_cfg(name) or timm.models.PretrainedCfg()
    own_size = known.input_size[1:]
    sizes = (
        [] if known.fixed_input_size else [(max(rows, least), max(columns, least)) for least in TIMM_SIZES]
    )
    with _refusing(name):
        classifier = timm.create_model(name, in_chans=channels, num_classes=1, drop_rate=dropout)
        return _at_first_size_that_runs(classifier, shape, [*sizes, own_size])


def _at_first_size_that_runs(
    classifier: nn.Module, shape: tuple[int, int, int], sizes: list[tuple[int, int]]
) -> Network:
    def tried_at(size: tuple[int, int]) -> Network:
        network = WholeImageNetwork(classifier, shape, size)
        with torch.no_grad():
            network.eval()(torch.zeros(2, *shape))
        return network.train()

    for size in sizes[:-1]:
        with suppress(RuntimeError, AssertionError, ValueError):
            return tried_at(size)
    return tried_at(sizes[-1])
