from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
import torch

from nyears.hetero import GOES_WITH, encoder
from nyears.hetero.config import NetworkSettings
from nyears.hetero.graph import Schema, TypedGraph
from nyears.hetero.sampling import sample_block, sample_blocks


@pytest.fixture
def typed(graph):
    return TypedGraph.of(graph, Schema.of(graph, NetworkSettings()))


def test_sampled_edges_are_real_distinct_and_even(typed):
    adjacency, rng = typed.adjacency[GOES_WITH], np.random.default_rng(0)
    hub = np.diff(adjacency.indptr).argmax()
    drawn = []
    for _ in range(2500):
        block = sample_block(typed, {"product": np.array([hub])}, 3, rng)
        senders = block.nodes["product"][block.edges[GOES_WITH][0]]
        assert len(set(senders)) == 3
        drawn += senders.tolist()
    nodes, counts = np.unique(drawn, return_counts=True)
    assert nodes.tolist() == sorted(adjacency[[hub]].indices)
    assert counts.max() < 2 * counts.min()


@pytest.mark.parametrize("layer", ["sage", "gatv2"])
def test_blocks_and_layerwise_inference_match_a_pass_over_the_whole_graph(graph, typed, layer, monkeypatch):
    settings = NetworkSettings(layer=layer, heads=2, hidden_width=8, attention_dropout=0.5)
    network = encoder.Encoder(Schema.of(graph, settings), settings).eval()
    states = {kind: network._input(kind, inputs) for kind, inputs in typed.inputs.items()}
    for depth, convs in enumerate(each.conv for each in network.layers):
        sums = dict.fromkeys(states, 0)
        for kind, key in network._edge_keys.items():
            ends = states[kind[0]], states[kind[2]]
            sums[kind[2]] += convs.get_submodule("__".join(key)).conv(ends, graph[kind].edge_index)
        states = {kind: total if depth else total.relu() for kind, total in sums.items()}

    monkeypatch.setattr(encoder, "INFERENCE_BUDGET", 30_000)
    assert len(network._slices(typed, "product")) > 3
    torch.testing.assert_close(network.embed_all(typed), states)
    seeds = np.array([5, 9, 150])
    blocks = sample_blocks(typed, {"product": seeds}, (999, 999), np.random.default_rng(0))
    torch.testing.assert_close(network(typed, blocks)["product"], states["product"][seeds])


def test_a_model_scores_while_another_thread_loads_one(model, graph, tmp_path, monkeypatch):
    pairs, forward, asked = [graph["product"].names[:2].to_pylist()], encoder._Layer.forward, []
    model.save(tmp_path / "model")

    def traced(self, x, edge_index, edge_updated):
        if not asked:
            asked.append(pool.submit(model.score, graph, pairs))
            wait(asked, timeout=0.5)
        return forward(self, x, edge_index, edge_updated)

    monkeypatch.setattr(encoder._Layer, "forward", traced)
    with ThreadPoolExecutor(1) as pool:
        type(model).load(tmp_path / "model")
    assert asked[0].result().equals(model.score(graph, pairs))
