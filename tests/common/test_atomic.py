import subprocess
import sys

import pytest

from nyears import NYearsError
from nyears.common.atomic import atomic_path

# Dies, with no chance to tidy up, just before its first file would take its place.
KILLED = """
import os, pathlib, sys, numpy
from nyears.common.atomic import atomic_path
from nyears.common.model_folder import write_model

if sys.argv[2] == "killed":
    pathlib.Path.replace = lambda *_: os._exit(9)
if sys.argv[1].endswith("model"):
    write_model(sys.argv[1], "toy", {"weights": numpy.ones(3)}, {})
else:
    with atomic_path(sys.argv[1]) as temporary:
        temporary.write_text("rows")
"""


@pytest.mark.parametrize("name", ["scores [1].csv", "model"])
def test_the_next_run_removes_what_a_killed_one_left(tmp_path, name):
    def hidden_after(fate):
        done = subprocess.run([sys.executable, "-c", KILLED, tmp_path / name, fate])
        assert done.returncode == (9 if fate == "killed" else 0)
        return {path.name for path in tmp_path.rglob(".*")}

    (tmp_path / f".mine.{name}").touch()
    assert len(hidden_after("killed")) > 1
    assert hidden_after("finished") == {f".mine.{name}"}


def test_a_run_that_is_still_writing_keeps_its_partial_file(tmp_path):
    with atomic_path(tmp_path / "out") as slow:
        slow.write_text("slow")
        with atomic_path(tmp_path / "out") as quick:
            quick.write_text("quick")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["slow"]


def test_an_output_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(NYearsError, match="cannot be written"), atomic_path(tmp_path / ("x" * 250)):
        pass
    assert not any(tmp_path.iterdir())
