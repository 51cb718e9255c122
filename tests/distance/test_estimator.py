import numpy as np
import pytest

from nyears.common.errors import NYearsError
from nyears.common.model_folder import read_model, write_model
from nyears.distance import DistanceConfig, DistanceEstimator, Embeddings, fitting
from nyears.distance.bounds import LOWER, UPPER
from tests.distance.graphs import WEIGHTS, all_pairs, grid, random_graph

# Few landmarks, so that the bounds leave the network something to do.
SMALL = {"landmarks": {"count": 4, "bytes_per_node": 180}, "training": {"epochs": 4, "cycle_epochs": 4}}


@pytest.fixture(scope="module")
def trained():
    graph, truth = random_graph(0, node_count=600, degree=5)
    return graph, truth, DistanceEstimator(device="cpu", **SMALL).fit(graph)


def test_symmetric_with_zero_to_itself_and_inf_across_components(trained):
    _, truth, model = trained
    estimate = all_pairs(model)
    np.testing.assert_array_equal(estimate, estimate.T)
    np.testing.assert_array_equal(estimate == 0, np.eye(600, dtype=bool))
    assert np.isinf(truth).any()
    np.testing.assert_array_equal(np.isinf(estimate), np.isinf(truth))


def test_the_network_stays_within_the_bounds_and_improves_on_them(trained):
    _, truth, model = trained
    low, high = np.array(np.nonzero(np.triu(np.isfinite(truth), 1)), np.int32)
    estimate, inputs = model.between(low, high), model._predictor.inputs(low, high)
    assert ((inputs[:, LOWER] <= estimate) & (estimate <= inputs[:, UPPER])).all()
    assert np.abs(estimate - truth[low, high]).mean() < 0.9 * (inputs[:, UPPER] - truth[low, high]).mean()


def test_saving_and_seeding_preserve_answers(trained, tmp_path):
    graph, _, model = trained
    model.save(tmp_path / "model")
    loaded = DistanceEstimator.load(tmp_path / "model")
    assert loaded.report == model.report
    np.testing.assert_array_equal(all_pairs(loaded), all_pairs(model))
    again = DistanceEstimator(device="cpu", threads=1, **SMALL).fit(graph)
    np.testing.assert_array_equal(all_pairs(again), all_pairs(model))


@pytest.mark.parametrize("name", ["clusters.nearer", "hubs.starts", "network.weights", "component"])
def test_tables_that_do_not_fit_are_refused(trained, tmp_path, name):
    trained[2].save(tmp_path / "model")
    arrays, info = read_model(tmp_path / "model", "distance")
    del info["sha256"]
    write_model(tmp_path / "model", "distance", arrays | {name: arrays[name][:-1]}, info)
    with pytest.raises(NYearsError, match="damaged"):
        DistanceEstimator.load(tmp_path / "model")


def test_the_report_is_on_pairs_free_of_landmarks_and_training_sources(trained, monkeypatch):
    calls = []

    def spy(function):
        def call(*arguments):
            calls.append((arguments, function(*arguments)))
            return calls[-1][1]

        monkeypatch.setattr(fitting, function.__name__, call)

    spy(fitting.build_landmarks)
    spy(fitting.sample_pairs)
    graph, truth, _ = trained
    model = DistanceEstimator(**SMALL).fit(graph)
    (_, (_, is_landmark)), ((_, sources, *_), _), (_, test) = calls
    assert not {*test.low, *test.high} & {*sources, *np.flatnonzero(is_landmark)}
    exact = np.mean(model.between(test.low, test.high) == truth[test.low, test.high])
    assert model.report["methods"]["model"]["exact"] == exact
    assert sum(row["pairs"] for row in model.report["by_distance"]) == len(test.low)


@pytest.mark.parametrize("weights", WEIGHTS)
def test_tiny_graphs_are_exact(weights):
    for node_count in (2, 3, 9, 16):
        graph, truth = random_graph(node_count, weights, node_count)
        np.testing.assert_allclose(all_pairs(DistanceEstimator().fit(graph)), truth, rtol=1e-6)


def test_a_weighted_grid_is_close_in_under_a_kilobyte_a_node(tmp_path):
    graph, truth = grid(25)
    model = DistanceEstimator(training={"epochs": 2, "cycle_epochs": 2}).fit(graph)
    assert np.mean(np.abs(all_pairs(model) - truth)[truth > 0] / truth[truth > 0]) < 0.008
    model.save(tmp_path / "model")
    assert sum(file.stat().st_size for file in (tmp_path / "model").iterdir()) < 1000 * graph.node_count


@pytest.mark.parametrize("operator", ["difference", "concatenation"])
def test_the_original_method_learns_from_given_vectors(operator, tmp_path):
    graph, truth = grid(16, "hops")
    places = Embeddings(graph.names, np.indices((16, 16)).reshape(2, -1).T)
    model = DistanceEstimator(
        "distance-original", operator=operator, training={"epochs": 4, "cycle_epochs": 4}
    )
    model.fit(graph, places).save(tmp_path / "model")
    estimate = all_pairs(DistanceEstimator.load(tmp_path / "model"))
    np.testing.assert_array_equal(estimate, estimate.T)
    assert np.abs(estimate - truth).mean() < 0.4 * np.abs(np.median(truth) - truth).mean()


def test_a_network_needs_inputs():
    with pytest.raises(NYearsError, match="bounds = false needs"):
        DistanceConfig.build(bounds=False)


def test_an_untrained_model_says_so():
    with pytest.raises(NYearsError, match="not trained"):
        DistanceEstimator().query([("a", "b")])


def test_american75(shared_data):
    result = (
        DistanceEstimator().fit(shared_data / "static/socfb-American75.mtx.gz").report["methods"]["model"]
    )
    assert result["exact"] >= 0.97
    assert result["mae"] <= 0.03


def test_road_philadelphia(shared_data):
    report = DistanceEstimator().fit(shared_data / "static/road-philadelphia.csv.gz").report
    assert report["methods"]["model"]["relative_error"] <= 0.001


def test_cuda_training_is_as_good(cuda, trained):
    graph, _, on_cpu = trained
    methods = DistanceEstimator(device=cuda, **SMALL).fit(graph).report["methods"]
    assert methods["model"]["mae"] < methods["landmark upper bound"]["mae"]
    assert methods["model"]["mae"] == pytest.approx(on_cpu.report["methods"]["model"]["mae"], rel=0.2)
