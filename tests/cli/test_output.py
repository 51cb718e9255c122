"""Where a command's output cannot go, or cannot be spelled."""

import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from nyears import Forecaster
from nyears.cli import main


@pytest.mark.parametrize("command", ["inspect", "explain"])
def test_a_name_that_the_console_cannot_spell_is_escaped(edges_file, model_folder, tmp_path, command):
    header, first, *rows = edges_file.read_text().splitlines()
    other, _, date = first.split(",")
    graph = tmp_path / "Łódź.csv"
    graph.write_text("\n".join([header, f"Łódź,Kraków,{date}", first, *rows]), "utf-8")
    pair = ["Łódź", other, "--model", str(model_folder)] if command == "explain" else []
    result = CliRunner("cp1252").invoke(main, [command, str(graph), *pair], catch_exceptions=False)
    assert result.exit_code == 0
    assert r"\u0141ód\u017a" in result.stdout


@pytest.mark.parametrize("command", ["train", "distance train", "hetero train"])
def test_an_unwritable_model_is_refused_before_the_input_is_read(run, tmp_path, command):
    # Root may write anywhere, but not under a name with no room for the temporary file's.
    result = run(*command.split(), "absent", "--out", tmp_path / ("m" * 250))
    assert result.exit_code == 1
    assert "cannot be written" in result.stderr
    assert not any(tmp_path.iterdir())


def test_the_checkpoint_goes_inside_a_folder_whose_parent_is_closed(run, edges_file, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != tmp_path.parent)
    monkeypatch.setattr(Forecaster, "fit", lambda *_, checkpoint, **__: sys.exit(str(checkpoint)))
    assert str(tmp_path / ".checkpoint") in run("train", edges_file, "--out", tmp_path).output
