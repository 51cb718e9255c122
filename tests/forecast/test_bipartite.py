import numpy as np
import pandas as pd
import pytest

from nyears import Forecaster, read_graph
from nyears.common.errors import NYearsError
from nyears.forecast.outcome import Outcome
from nyears.forecast.sampling import training_pairs
from nyears.forecast.train.validation import MODEL, held_out_pairs
from nyears.graph.paths import common_neighbours, resource_allocation
from nyears.graph.snapshot import Snapshot
from nyears.graph.time import cutoff_after
from nyears.images.timeline import TimelineRenderer

CUSTOMERS, PRODUCTS, TASTES = 300, 200, 10


@pytest.fixture(scope="module")
def orders():
    """Customers mostly buy within one taste. Both kinds are numbered from 0, and products go on to 1000."""
    rng, size = np.random.default_rng(0), 2500
    customer = (CUSTOMERS * rng.random(size) ** 1.5).astype(int)
    taste = np.where(rng.random(size) < 0.9, customer % TASTES, rng.integers(TASTES, size=size))
    product = (PRODUCTS / TASTES * rng.random(size) ** 1.5).astype(int) * 5 * TASTES + taste
    date = np.datetime64("2024-12-31") - rng.integers(3650, size=size)
    return pd.DataFrame({"source": customer.astype(str), "target": product.astype(str), "date": date})


@pytest.fixture(scope="module")
def graph(orders):
    return read_graph(orders, bipartite=True)


@pytest.fixture(scope="module")
def model(graph):
    training = {"samples": 30_000, "batch_size": 256, "cutoffs": 6, "test_pairs": 2000}
    return Forecaster(years=2, device="cpu", training=training).fit(graph)


@pytest.fixture(scope="module")
def outcome(graph):
    return Outcome(Snapshot(graph, cutoff_after("2022-12-31")), graph.end)


def matrix(snapshot):
    links = np.zeros((len(snapshot.degree),) * 2)
    links[np.arange(len(links)).repeat(snapshot.degree), snapshot.neighbours.members] = 1
    return links


def test_heuristics_take_three_steps(outcome):
    snapshot, links = outcome.snapshot, matrix(outcome.snapshot)
    a, b = np.indices(links.shape).reshape(2, -1)[:, ::7]
    step = links / np.maximum(snapshot.degree, 1)
    np.testing.assert_array_equal(common_neighbours(snapshot, a, b), (links @ links @ links)[a, b])
    np.testing.assert_allclose(resource_allocation(snapshot, a, b), (step @ step @ links)[a, b])


def test_test_pairs_cross_the_sides(outcome):
    populations = held_out_pairs(outcome, 500, np.random.default_rng(0))
    for a, b, label in populations.values():
        assert (a < outcome.snapshot.left_count).all() and (b >= outcome.snapshot.left_count).all()
        assert np.count_nonzero(~label) == 500
    assert common_neighbours(outcome.snapshot, *populations["near"][:2]).min() > 0


def test_training_pairs_cross_the_sides_at_known_rates(outcome):
    snapshot, split = outcome.snapshot, outcome.snapshot.left_count
    renderer, links = TimelineRenderer(snapshot, outcome.end - snapshot.cutoff), matrix(snapshot)
    draws = [training_pairs(outcome, renderer, 100_000, np.random.default_rng(seed)) for seed in range(8)]
    a, b, label, offset, newcomers = map(np.concatenate, zip(*draws, strict=True))
    assert ((a < split) != (b < split))[newcomers == 0].all()

    # Weighted by their offsets, the negatives count the pairs that they were drawn from.
    free = links == 0
    free[tuple(outcome.known_links)] = False
    paths, negative = links @ links @ links, ~label & (newcomers == 0)
    for kind in (paths == 0, paths > 5):
        estimate = np.exp(offset[negative & kind[a, b]]).sum() / len(draws)
        assert estimate == pytest.approx((free & kind)[:split, split:-1].sum(), rel=0.05)


def test_the_model_learns_tastes(model):
    auc = model.validation.auc
    assert auc[MODEL]["uniform"] > auc["degree product"]["uniform"] + 0.1


@pytest.mark.parametrize("exhaustive", [True, False])
@pytest.mark.parametrize(
    "query",
    [
        {},
        {"per_node": True},
        {"surprising": True},
        {"nodes": ["12", "950"]},
        {"nodes": ["12", "950"], "per_node": True},
        {"between": (range(500, 1000), range(10, 50))},
    ],
)
def test_every_forecast_is_an_unlinked_customer_and_product(model, graph, query, exhaustive):
    found = model.discover(graph, 20, exhaustive=exhaustive, **query)
    scored = model.score(graph, found[["source", "target"]])
    assert len(found) >= 20 and (scored.status == "ok").all()
    np.testing.assert_allclose(found.probability, scored.probability, rtol=1e-4)


def test_discover_agrees_with_scoring_every_pair(model, graph, orders):
    everything = pd.merge(orders[["source"]].drop_duplicates(), orders[["target"]].drop_duplicates(), "cross")
    ranked = model.score(graph, everything).dropna().sort_values("probability", ascending=False)
    for exhaustive in (True, False):
        found = model.discover(graph, 50, exhaustive=exhaustive)
        np.testing.assert_allclose(found.probability, ranked.probability[:50], rtol=1e-4)
        assert found.attrs["search"]["pairs"] == len(ranked)


def test_evidence_names_what_the_customer_bought(model, graph, orders):
    found = model.discover(graph, 30)
    bought, buyers = orders.groupby("source").target.agg(set), orders.groupby("target").source.agg(set)
    for row in found.itertuples():
        middles = {product: buyers[product] & buyers[row.target] for product in bought[row.source]}
        weight = {
            product: sum(1 / len(bought[customer]) for customer in customers) / len(buyers[product])
            for product, customers in middles.items()
            if customers
        }
        assert row.three_step_paths == sum(map(len, middles.values()))
        assert [weight[name] for name in row.via.split("; ")] == pytest.approx(
            sorted(weight.values())[:-4:-1]
        )


def test_a_name_on_both_sides_means_the_source(model, graph, capsys):
    assert set(model.discover(graph, 5, nodes=3).source) == {"3"}
    assert "on both sides" in capsys.readouterr().err


def test_the_model_and_the_graph_must_agree(model, graph, orders, small_model):
    with pytest.raises(NYearsError, match="two-sided graph"):
        model.discover(read_graph(orders, bipartite=False))
    with pytest.raises(NYearsError, match="one-sided graph"):
        small_model.discover(graph)


def test_the_command_remembers_the_sides(model, graph, orders, run, tmp_path):
    model.save(tmp_path / "model")
    orders.to_csv(tmp_path / "orders.csv", index=False)
    run("discover", tmp_path / "orders.csv", "--model", tmp_path / "model", "--out", tmp_path / "top.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "top.parquet"), model.discover(graph))


def test_columns_that_share_no_name_are_pointed_out(orders, capsys):
    read_graph(orders.assign(target="product " + orders.target))
    assert "--bipartite" in capsys.readouterr().err


def test_lists_that_fit_either_way_round_are_sources_then_targets(model, graph):
    found = model.discover(graph, between=([1, 2, 3, 950], [4, 5, 6]))
    assert set(found.source) <= {"1", "2", "3"} and set(found.target) <= {"4", "5", "6"} and len(found)
