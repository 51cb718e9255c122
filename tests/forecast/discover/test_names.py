import pandas as pd
import pytest

from nyears import read_graph
from nyears.common.errors import NYearsError
from nyears.forecast.discover.names import listed_nodes, named_nodes, read_names
from nyears.graph.snapshot import Snapshot
from nyears.io import ReadOptions

NAMES = ["Smith, J.", 'the "best"', "café", "007", "7"]


@pytest.fixture(scope="module")
def snapshot():
    return Snapshot(
        read_graph(pd.DataFrame({"source": NAMES, "target": "graph theory", "date": "2020-03-04"}))
    )


def spelled(snapshot, nodes):
    return snapshot.graph.names.take(nodes).to_pylist()


def test_names_as_people_type_them(snapshot):
    assert spelled(snapshot, named_nodes(snapshot, [" cafe\u0301", 7, 7.0, "007"])) == ["café", "7", "007"]


@pytest.mark.parametrize("typed", ["graph teory", "GRAPH THEORY"])
def test_a_mistyped_name_gets_near_matches(snapshot, typed):
    with pytest.raises(NYearsError, match="not in the graph as of 2020-03-04; did you mean 'graph theory'"):
        named_nodes(snapshot, ["café", typed])


def test_a_list_may_hold_unknown_names_but_not_only_those(snapshot, capsys):
    first, _ = listed_nodes(snapshot, ["cafe", "7"], "007")
    assert spelled(snapshot, first) == ["7"]
    assert "leaving out 1 of the 2 names in the first list" in capsys.readouterr().err
    with pytest.raises(NYearsError, match="no name in the second list"):
        listed_nodes(snapshot, "7", ["cafe"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_lists_as_people_save_them(tmp_path, encoding):
    path = tmp_path / "names.csv"
    for text in (
        "\n\n".join(NAMES),
        pd.Series(NAMES).to_csv(index=False, header=False, lineterminator="\r\n"),
    ):
        path.write_bytes(text.encode(encoding))
        assert read_names(path, ReadOptions()) == NAMES


def test_a_parquet_list(tmp_path):
    pd.DataFrame({"id": [7, 12]}).to_parquet(tmp_path / "names.parquet")
    assert read_names(tmp_path / "names.parquet", ReadOptions()) == ["7", "12"]
