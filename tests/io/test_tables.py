import gzip
import json

import pandas as pd
import pytest

from nyears import NYearsError

EVENTS = [(a, b, f"{year}-01-01") for a, b, year in zip("1bcd", "bcde", range(2019, 2023), strict=True)]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "parts [1]").mkdir()
    (folder / "a.csv").write_text("source,target,year\n1,b,2019\n")
    (folder / "b.csv.gz").write_bytes(gzip.compress(b"note;Year;Target;Source\nx;2020;c;b\n"))
    (folder / "c.txt").write_text("c d 2021\n")
    pd.DataFrame({"source": ["d"], "target": "e", "year": 2022}).to_parquet(folder / "d.parquet")
    for name in ("README.md", ".DS_Store", "_SUCCESS"):
        (folder / name).write_text("no table")
    return folder


def test_a_folder_a_pattern_or_a_list_is_one_table(folder, events):
    assert events(folder) == events(sorted(folder.glob("[a-d].*"))) == EVENTS
    assert (
        events(f"{folder.parent}/*/*.csv*")
        == events([folder / "a.csv", f"{folder.parent}/**/*.csv*"])
        == EVENTS[:2]
    )


def test_day_and_month_order_is_settled_by_all_the_files(file, events):
    paths = [file("a,b,01/02/2020\n", "a.csv"), file("b,c,13/02/2020\n", "b.csv")]
    assert [event[2] for event in events(paths)] == ["2020-02-01", "2020-02-13"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target,year\na,b,2020\na,b,soon\n", "e.csv, line 3: unreadable time"),
        ("source,target,year\na,b,c,2020\n", "e.csv, line 2: too many cells"),
        ("source,target,score\na,b,2020\n", "e.csv: it lacks the column 'year'"),
    ],
)
def test_a_fault_names_its_file(text, message, folder, events):
    (folder / "e.csv").write_text(text)
    with pytest.raises(NYearsError, match=message):
        events(folder)


def test_rows_left_out_name_their_file(folder, run):
    (folder / "e.csv").write_text("Links\n\nsource,target,year\na,a,2020\n")
    rows = json.loads(run("inspect", folder, "--json").stdout)["left_out"]
    assert [(row["file"], row["number"]) for row in rows] == [
        (str(folder / "e.csv"), line) for line in (1, 4)
    ]


def test_no_files(tmp_path, events):
    for data, message in ((tmp_path, "no file in this folder"), (tmp_path / "*.csv", "no such file")):
        with pytest.raises(NYearsError, match=message):
            events(data)


def test_an_output_cannot_join_or_replace_the_files(folder, file, run):
    pairs = file("source,target\nb,d\n")
    for graph, out in ((folder, "new.csv"), (f"{folder.parent}/*/*.csv", "a.csv")):
        assert "also an input" in run("distance", "query", graph, pairs, "--out", folder / out).stderr
    assert run("distance", "query", folder, pairs).stdout.endswith("b,d,2,exact\n")
