import random
from itertools import combinations

import pandas as pd
import pytest

from nyears import NYearsError

PAPERS = 'Title,Author Keywords,Year\n"One, two",a; b;c; a,2019\nNone,,\nAlone,d,2019\nLast,b; d;,2020\n'
EVENTS = [
    ("a", "b", "2019-01-01"),
    ("a", "c", "2019-01-01"),
    ("b", "c", "2019-01-01"),
    ("b", "d", "2020-01-01"),
]
LISTS = pd.DataFrame({"tags": [["a", "b", "c", None], None, ["b", "d"]], "year": [2019, 2019, 2020]})


def test_separated_members(file, events, notes):
    assert events(file(PAPERS), group="author keywords", split=";", time="year") == EVENTS
    assert "1 (no members), 1 (group of one)" in notes[0]


def test_members_are_not_cut_inside_brackets(file, events):
    text = "C1\tPY\n[Ng, A; Yu, B] Oslo; Lima (Peru; west); x)\t2019\n[a; b]\t2020\n"
    assert [event[:2] for event in events(file(text), group="C1", split=";")] == [
        ("Lima (Peru; west)", "[Ng, A; Yu, B] Oslo"),
        ("Lima (Peru; west)", "x)"),
        ("[Ng, A; Yu, B] Oslo", "x)"),
        ("a", "b"),
    ]


def test_groups_that_would_not_fit_in_memory_are_refused(events, monkeypatch):
    monkeypatch.setattr("nyears.io.groups.usable_memory", lambda: 2 * 10**9)
    with pytest.raises(NYearsError, match=r"202,050,000 links.* the limit here is 2\.0 GB"):
        events({"members": [list(range(450))] * 2000, "year": [2020] * 2000}, group="members")


def test_list_columns(tmp_path, events):
    LISTS.to_parquet(tmp_path / "a.parquet")
    LISTS.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    assert (
        events(LISTS)
        == events(tmp_path / "a.parquet")
        == events(tmp_path / "a.jsonl", group="tags")
        == EVENTS
    )


def test_lists_as_pandas_writes_them_to_csv(file, events):
    text = "tags,year\n\"['a', 'b', 'c']\",2019\n[],2019\n\"['b', 'd']\",2020\n"
    assert events(file(text), group="tags") == events(file(text), group="tags", split=",") == EVENTS


def test_one_member_a_row(file, events):
    path = file("paper,member,date\np,a,2019\nq,d,2020\np,b,2019\np,c,2019\nq,b,2019\np,a,2021\n")
    assert events(path, group="paper", member="member") == EVENTS
    with pytest.raises(NYearsError, match="--member"):
        events(path, group="paper")


def test_a_missing_separator_is_asked_for(file, events):
    with pytest.raises(NYearsError, match="--split"):
        events(file(PAPERS), group="author keywords")
    with pytest.raises(NYearsError, match=r"--split ','"):
        events(file(PAPERS), group="author keywords", split=",")


def test_random_groups_against_itertools(events):
    rng = random.Random(0)
    groups = [(rng.choices("abcdefghij", k=rng.randrange(7)), 2000 + at % 20) for at in range(200)]
    expected = [
        (*pair, f"{year}-01-01") for members, year in groups for pair in combinations(sorted({*members}), 2)
    ]
    assert events(pd.DataFrame(groups, columns=["members", "year"])) == sorted(expected)


def test_an_oversized_group_is_refused(file, events):
    path = file(PAPERS + f"Huge,{';'.join(map(str, range(5000)))},2021\n")
    with pytest.raises(NYearsError, match=r"line 6: group of more than 500 .*5,000 members.*--max-group"):
        events(path, group=2, split=";")
    with pytest.raises(NYearsError, match="line 2: group of more than 2 "):
        events(file(PAPERS), group=2, split=";", max_group=2)


def test_bensons_files(file, events, tmp_path):
    file("3\n1\n2\n", "x-nverts.txt")
    file("1\n2\n3\n4\n2\n4\n", "x-simplices.txt")
    with pytest.raises(NYearsError, match=r"times\.txt is missing"):
        events(tmp_path / "x")
    times = file("2019\n2019\n2020\n", "x-times.txt")
    assert events(times)[0] == ("1", "2", "2019-01-01")
    file("1 a\n2 b\n3 c\n4 d\n", "x-node-labels.txt")
    assert events(times) == events(tmp_path / "x") == events(tmp_path) == EVENTS
    file("1 a z\n2 b\n3 a z\n4 d\n", "x-node-labels.txt")
    assert events(times)[0][:2] == ("a z (1)", "a z (3)")
    file("2019\n", "x-times.txt")
    with pytest.raises(NYearsError, match="disagree"):
        events(times)
