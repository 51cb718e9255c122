import bz2
import csv
import gzip
import io
import lzma
import os
import random
import threading
import unicodedata

import pytest

from nyears import NYearsError
from nyears.io import read_table

CLEAN = 'source,target,date\nJosé,Zoë,2019-03-14\nAnn Lee,"Smith, J.",2020-01-02\n007,7,2020-11-25\n'
BODY = CLEAN.split("\n", 1)[1]
EVENTS = [("007", "7", "2020-11-25"), ("Ann Lee", "Smith, J.", "2020-01-02"), ("José", "Zoë", "2019-03-14")]


def rewritten(change=list, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(map(change, csv.reader(CLEAN.splitlines())))
    return text.getvalue()


SAVED = {
    "no header": BODY,
    "semicolons": rewritten(delimiter=";"),
    "tabs": rewritten(delimiter="\t"),
    "bars": rewritten(delimiter="|"),
    "spaces": rewritten(delimiter=" "),
    "aligned": rewritten(delimiter=" ", quoting=csv.QUOTE_ALL).replace('" "', '"   "'),
    "semicolons, no header": rewritten(delimiter=";").split("\n", 1)[1],
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "space after commas": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator, no header": BODY.replace("\n", ",\n"),
    "trailing separator in rows only": "source,target,date\n" + BODY.replace("\n", ",\n"),
    "reversed": rewritten(lambda row: row[::-1]),
    "reversed, no header": rewritten(lambda row: row[::-1]).split("\n", 1)[1],
    "extra column": rewritten(lambda row: ["note", *row]),
    "pandas index": ",a,b,when\n" + "".join(f"{at},{row}\n" for at, row in enumerate(BODY.splitlines())),
    "capitals": "SOURCE , Target,DATE\n" + BODY,
    "other words": "From Node ID,To_Node_Id,Timestamp (UTC)\n" + BODY,
    "unusual words": "drug,disease,reported\n" + BODY,
    "title": "Links, as of March\n\n" + CLEAN,
    "title, padded": "Links,,\n,,\n" + CLEAN,
    "title, no header": "Links of the year\n\n" + BODY,
    "export details": "Exported:,2024-01-31\nRows,3\nBy,me\n\n" + CLEAN,
    "two header rows": "Ends,Ends,Details\n" + CLEAN,
    "sep line": "sep=;\n" + rewritten(delimiter=";"),
    "comments": "# a, b, c\n% more\n" + CLEAN.replace("007", "# gone, for, now\n#old\n007"),
    "header in a comment": "# Nodes: 6\n# source,target,date\n" + BODY,
    "header after a hash": "#" + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("007", "\n,,\n   \n007") + ",,\n\n",
    "many empty lines first": "\n" * 400 + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "Mac line ends": CLEAN.replace("\n", "\r"),
    "joined end to end": CLEAN.replace("007", '\ufeff"source","target","date"\n007'),
    "blank in the first row": "drug,disease,reported,note\n"
    + BODY.replace("\n", ",x\n").replace(",x", ",", 1),
    "blank title in the first row": "title,from,to,date\n," + BODY.replace("\n", "\nx,", 2),
    "one heading for a list": "source,target,date,list_of_features\n" + BODY.replace("\n", ",0.5,2,3\n"),
    "no last line end": CLEAN.strip(),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "no-break spaces": CLEAN.replace("Ann Lee", "\xa0Ann\xa0Lee "),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
    **{module.__name__: module.compress(CLEAN.encode()) for module in (gzip, bz2, lzma)},
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_reads_alike(way, file, events):
    assert events(file(SAVED[way])) == EVENTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\n# nothing\n", "no rows"),
        ("source,target,date\n", "no rows"),
        ("1,2,4,1289241911\n2,3,1,1289241999\n", "ambiguous.*--source 1"),
        (CLEAN + "a,b,c,2021-01-01\n", "line 5: too many cells.*'a,b,c,2021-01-01'"),
        (CLEAN + '"a,b,2021-01-01\nc,d,2021-01-02\n', "line 5: unclosed quote"),
        (CLEAN + "\n# note\na,,2021-01-01\n", "line 7: missing target"),
        (CLEAN + "a,b\n", "line 5: missing time"),
        (CLEAN + '"a\nb",c,2021-01-01\na,b,soon\n', "line 7: unreadable time.*'soon'"),
        ("a,b,\n" + BODY, "line 1: missing time"),
        (",b,2020-01-01\n" + BODY, "line 1: missing source"),
        ("José,b,never\n" + BODY, "line 1: unreadable time"),
        ('"x,y,2020-01-01\n' + BODY.replace('"Smith, J."', "J"), "line 1: unclosed quote"),
        ("José,,\n" + BODY + "José,7,2021-01-01\n", "line 1: missing target"),
        ("x,y,n/a\n" + BODY, "line 1: unreadable time"),
        ("source,target,weight\na,b,1\n", "no column holds the time"),
        ("target,date\na,2020-01-01\n", "which two columns"),
        ("a,c,d,date\nx,y,z,2020-01-01\n", "which two columns.*'a', 'c', 'd'"),
        ("source,target,date,timestamp\na,b,2020-01-01,1600000000\n", "'date' or 'timestamp'"),
        ("source,target,date\na,a,2020-01-01\n", "no link between two different names"),
        (CLEAN.encode("cp1252") + BODY.encode(), "only part of it is UTF-8"),
        ("20 1557 1632\n40 1557 1591\n500 1632 1591\n", "--time 1 or --time 3"),
        ("1500000020 4 6\n1500000040 5 7\n", "--time 1 or --time 3"),
        ('source,target,timeset\na,b,"<[2015.0, 2017.0]>"\n', "Gephi's form"),
        ("source,target,date\n1,a,b,2020\n2,b,c,2021\n", "line 2: too many cells"),
        ("a,b," * 150_000, "300,001 columns, and the limit is 16,384"),
        (gzip.compress(b"\n" * 30_000_000), "empty"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
    ],
    ids=lambda value: ascii(value[:40]),
)
def test_a_faulty_or_ambiguous_file_is_refused_with_its_cause(content, message, file, events):
    with pytest.raises(NYearsError, match=message):
        events(file(content))


def test_bad_rows_are_skipped_on_request_and_counted(file, events, notes):
    assert events(file(CLEAN + 'a,,2021-01-01\nb,c,soon\n"d,e\nf,g,h,i\n'), skip_bad_rows=True) == EVENTS
    for reason in ("missing target", "unreadable time", "unclosed quote", "too many cells"):
        assert f"1 ({reason})" in notes[0]


def test_a_repeated_header_is_counted(file, events, notes):
    assert events(file(CLEAN + "\n,,\n" + CLEAN)) == sorted(EVENTS * 2)
    assert notes[0].endswith("rows left out: 1 (repeated header)")


def test_names_in_double_brackets_are_not_json(file, events):
    assert events(file("[[A]],[[B]],2020\n")) == [("[[A]]", "[[B]]", "2020-01-01")]


def test_columns_by_position_or_name(file, events):
    expected = [("2", "6", "2010-11-08T18:45:11")]
    assert events(file("6,2,4,1289241911.7\n"), source=1, target="2", time=4) == expected
    assert events(file("P,Q,R,S\n6,2,4,1289241911\n"), source="p", target="q", time="s") == expected


def test_snap_download(file, events):
    text = (
        "# Directed graph: a.txt\n# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\tTime\n0\t1\t2001\n1\t2\t2002\n"
    )
    assert events(file(text)) == [("0", "1", "2001-01-01"), ("1", "2", "2002-01-01")]


def test_numbers_between_tabs_and_spaces(file, events):
    assert events(file("0 1\t2001\n1\t2 2002\n")) == [("0", "1", "2001-01-01"), ("1", "2", "2002-01-01")]


def test_names_that_look_like_comments_or_column_names_are_kept(file, events):
    text = "#ai,#ml,2020\n%age,b,2020\nsource,target,2021\nfrom,to,2021\n"
    assert [event[:2] for event in events(file(text))] == [
        ("#ai", "#ml"),
        ("%age", "b"),
        ("from", "to"),
        ("source", "target"),
    ]


def test_tab_separated_export_does_not_quote(file, events):
    text = 'TI\tDE\tPY\n"Big" data\t"a" b; c\t2020\t\n"Open\tc; d\t2021\t\n'
    assert events(file(text), group="DE", split=";") == [
        ('"a" b', "c", "2020-01-01"),
        ("c", "d", "2021-01-01"),
    ]


def listed(names):
    return "source,target,year\n" + "".join(f"Abel,{name},2020\n" for name in names)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Dvořák", "Janáček", "Martinů"]),
        ("cp1250", ["Wałęsa", "Łukasiewicz", "Gęsicki"]),
        ("cp1251", ["Москва", "Тверь", "Казань"]),
        ("cp932", ["東京", "大阪", "名古屋"]),
    ],
)
def test_another_code_page_is_suggested_but_not_guessed(encoding, names, file, events):
    path = file(listed(names).encode(encoding))
    with pytest.raises(NYearsError, match=f"{names[0]}.* in {encoding} or .*--encoding"):
        events(path)
    assert [event[1] for event in events(path, encoding=encoding)] == sorted(names)


@pytest.mark.parametrize(
    "names",
    [
        ["Muñoz", "Peña", "Ibáñez", "García"],
        ["Michèle", "François", "Zoë"],
        ["Bjørn", "Søren", "Kjær", "Åse"],
        ["László", "Tamás", "Müller", "João", "Niccolò", "Núñez", "Pérez"],
        ["naïve", "café", "£5", "€5"],
    ],
)
def test_windows_1252(names, file, events):
    assert [event[1] for event in events(file(listed(names).encode("cp1252")))] == sorted(names)


def test_the_note_shows_how_windows_1252_reads(file, events, notes):
    events(file(listed(["Søren"]).encode("cp1252")))
    assert any("read as cp1252, as in 'Søren'" in note for note in notes)


def test_a_wrong_guess_changes_no_name(file, events, monkeypatch):
    monkeypatch.setattr("chardet.detect_all", lambda *_, **__: [{"encoding": "cp1250", "confidence": 0.9}])
    with pytest.raises(NYearsError, match="'Hélčne' in cp1250 or 'Hélène' in cp1252"):
        events(file(listed(["Hélène"]).encode("cp1252")))


def test_double_colons_separate_numbers_but_not_names(file, events):
    assert events(file("1::31::5::2019\n2::42::3::2020\n"), source=1, target=2, time=4) == [
        ("1", "31", "2019-01-01"),
        ("2", "42", "2020-01-01"),
    ]
    assert events(file("std::map std::set 2019\n")) == [("std::map", "std::set", "2019-01-01")]


def test_the_row_with_an_expected_name_is_the_header(file, events):
    for text in (
        "product_id\nrye bread\nsea salt, fine\n",
        'Stock\n\n"product_id"\nrye bread\n"sea salt, fine"\n',
    ):
        assert read_table(file(text), ["product_id"]).to_pydict() == {
            "product_id": ["rye bread", "sea salt, fine"]
        }
    text = "Saved,2024-01-31\nTopics,Issued\n,2019-03-04\na; b,2020-05-06\n"
    assert events(file(text), group="topics", split=";") == [("a", "b", "2020-05-06")]


def test_a_line_past_the_limit(file, events, small_blocks, monkeypatch):
    monkeypatch.setattr("nyears.io.blocks.LONGEST_LINE", 500)
    with pytest.raises(NYearsError, match="line 5: the line is longer than the limit"):
        events(file(CLEAN + "a" * 1000 + ",b,2020\n"))


def test_windows_text_far_down_a_file(file, events, small_blocks):
    assert ("Zoë", "a", "2020-01-01") in events(file(("a,b,2020\n" * 100 + "Zoë,a,2020\n").encode("cp1252")))


@pytest.mark.parametrize("seed", range(12))
def test_blocks_agree_with_pythons_csv_module(seed, file, small_blocks):
    rng = random.Random(seed)
    letters = 'abé,;"\n #' if seed % 2 else "abcdefgh,"
    rows = [[f"x{''.join(rng.choices(letters, k=rng.randrange(6)))}" for _ in range(3)] for _ in range(200)]
    text = io.StringIO()
    csv.writer(text, lineterminator=rng.choice(["\n", "\r\n"])).writerows(
        [["source", "target", "note"], *rows]
    )
    table = read_table(file(text.getvalue().encode(rng.choice(["utf-8", "utf-16"]))))
    assert [list(row.values()) for row in table.to_pylist()] == rows


def test_a_cell_may_span_several_blocks(file, small_blocks):
    notes = ["short"] * 50 + ["one more line\n" * 40, "last"]
    text = "source,note\n" + "".join(f'a,"{note}"\n' for note in notes)
    assert read_table(file(text))["note"].to_pylist() == notes


def test_line_numbers_hold_across_blocks(file, events, small_blocks):
    with pytest.raises(NYearsError, match="line 202: unreadable time"):
        events(file("source,target,year\r\n" + "a,b,2020\r\n\r\n" * 100 + "a,b,?\r\n"))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_read_once(tmp_path, events):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode()], daemon=True).start()
    assert events(pipe) == EVENTS
