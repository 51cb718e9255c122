import numpy as np
import pyarrow as pa
import pytest

from nyears import NYearsError
from nyears.graph.generate import generate_graph
from nyears.graph.snapshot import Snapshot
from nyears.images.node_ids import NodeIdRenderer


def plain_channel(adjacency, name, pixels, weights):
    first = set(adjacency[name].neighbors)
    second = {far for near in first for far in adjacency[near].neighbors} - {name}
    return [weights[0] * (pixel in first) + weights[1] * (pixel in second) for pixel in pixels]


@pytest.mark.parametrize(("seed", "weights"), [(0, (0.75, 0.25)), (1, (0.5, 0.125))])
def test_matches_plain_python(seed, weights):
    graph = generate_graph(60, 200, seed=seed)
    names = graph.names.to_pylist()
    pixels = ["a stranger", *names[::2]]
    renderer = NodeIdRenderer(Snapshot(graph), 1, (5, 9), weights, pa.array(pixels))
    first, second = renderer.order(*np.random.default_rng(seed).integers(len(names), size=(2, 80)))
    images = renderer.draw(second, first).reshape(80, 2, 45)
    expected = [
        [plain_channel(graph.adjacency_list(), names[end], pixels, weights) for end in pair]
        for pair in zip(first, second, strict=True)
    ]
    np.testing.assert_array_equal(images[:, :, : len(pixels)], expected)
    assert not images[:, :, len(pixels) :].any()


def test_an_image_must_hold_every_node():
    with pytest.raises(NYearsError, match="cannot hold"):
        NodeIdRenderer(Snapshot(generate_graph(60, 200)), 1, (3, 3))
