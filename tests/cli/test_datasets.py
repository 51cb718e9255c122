import hashlib
import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from nyears.io import datasets, read_graph

FILES = {
    "data-raw/papers.csv": b"paper,year,month,title\nw1,1999,6,One\nw2,2001,2,Two\n",
    "data-raw/paper_authors.csv": b"paper,author\nw2,a\nw1,a\nw1,b\nw2,c\n",
}


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """A loopback server in place of the real host, and an empty cache."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            body = server.files.get(self.path.split("/", 4)[-1])
            self.send_response(200 if body else 404)
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = dict(FILES), []
        monkeypatch.setenv("NYEARS_DATA_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NYEARS_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def small_nber(monkeypatch):
    checksums = {path: hashlib.sha256(body).hexdigest() for path, body in FILES.items()}
    dataset = replace(datasets.named_dataset("nber"), files=checksums)
    monkeypatch.setattr(datasets, "all_datasets", lambda: [dataset])
    return dataset


def test_list_shows_credit_and_terms_offline(run, server):
    text = run("datasets").stdout
    assert text == run("datasets", "list").stdout and not server.requests
    assert all(
        each.name in text and each.credit in text and each.terms in text for each in datasets.all_datasets()
    )


def test_download_joins_the_tables(run, server, small_nber, tmp_path):
    result = run("datasets", "download", "nber-coauthors", "--out", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "source,target,date\na,b,1999-06-01\na,c,2001-02-01\n"
    assert result.stderr.count("CC0") == 1 and "(downloaded)" in run("datasets").stdout
    assert server.requests == [f"/bldavies/nberwp/{small_nber.commit}/{path}" for path in FILES]


def test_use_by_name_downloads_once(run, server, small_nber):
    for _ in range(2):
        result = run("inspect", "nber-coauthors", "--json")
        assert json.loads(result.stdout)["pairs"] == 2 and "Benjamin Davies" in result.stderr
    assert len(server.requests) == len(FILES)


@pytest.mark.parametrize(("body", "cause"), [(b"altered", "checksum"), (None, "HTTP 404")])
def test_a_wrong_download_is_not_kept(body, cause, run, server, small_nber):
    server.files["data-raw/papers.csv"] = body
    result = run("datasets", "download", "nber")
    assert result.exit_code == 1 and cause in result.stderr
    assert not list(small_nber.paths[0].parent.iterdir())


def test_unknown_name(run):
    assert "choose from" in run("datasets", "download", "nothing").stderr


@pytest.mark.parametrize("name", ["nber-coauthors", "bitcoin-otc", "mathoverflow", "tags-ubuntu"])
def test_real_copies_match_their_checksums_and_tidy_graphs(name, run, server, shared_data):
    assert run("datasets", "download", name, "--from", shared_data / "raw").exit_code == 0
    graph, tidy = read_graph(name), read_graph(shared_data / f"temporal/{name}.parquet")
    assert graph.names.equals(tidy.names) and not server.requests
    for ours, theirs in zip(graph.links, tidy.links, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("name", "folder", "rows"), [("CollegeMsg", "raw", 59_835), ("american75", "static", 217_662)]
)
def test_other_real_copies(name, folder, rows, run, shared_data, tmp_path):
    run("datasets", "download", name, "--from", shared_data / folder, "--out", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().count("\n") == rows + 1
