import json
from pathlib import Path

import numpy as np
import pytest

from nyears import NYearsError
from nyears.common.model_folder import read_model, write_model


def save(folder, value):
    write_model(folder, "toy", {"weights": np.full(3, value)}, {"value": value})


@pytest.mark.parametrize("survives", range(3))
def test_an_interrupted_save_leaves_one_whole_model(tmp_path, monkeypatch, survives):
    save(tmp_path / "model", 1)
    replace, allowed = Path.replace, iter(range(survives))

    def failing(self, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        return replace(self, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", failing)
        save(tmp_path / "model", 2)
    arrays, info = read_model(tmp_path / "model", "toy")
    assert arrays["weights"][0] == info["value"] == (2 if survives == 2 else 1)


def test_saving_again_keeps_a_users_own_files(tmp_path):
    save(tmp_path, 1)
    (tmp_path / "notes.txt").write_text("mine")
    save(tmp_path, 2)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert read_model(tmp_path, "toy")[1]["value"] == 2


def test_other_kinds_and_later_formats_are_named(tmp_path):
    save(tmp_path, 1)
    with pytest.raises(NYearsError, match="holds a toy model"):
        read_model(tmp_path, "forecast")
    info = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(info | {"nyears_format": 99}))
    with pytest.raises(NYearsError, match="format 99"):
        read_model(tmp_path, "toy")


def test_another_programs_model_is_not_overwritten(tmp_path):
    (tmp_path / "model.json").write_text('{"format": "layers-model"}')
    with pytest.raises(NYearsError, match="holds other files"):
        save(tmp_path, 1)
    assert "layers-model" in (tmp_path / "model.json").read_text()


def test_a_wrong_path_is_not_called_a_damaged_model(tmp_path):
    save(tmp_path / "model", 1)
    with pytest.raises(NYearsError, match="no such model folder"):
        read_model(tmp_path, "toy")
    with pytest.raises(NYearsError, match="the whole folder"):
        read_model(tmp_path / "model" / "model.json", "toy")


def test_an_interrupted_first_save_does_not_block_the_next(tmp_path):
    save(tmp_path, 1)
    (tmp_path / "model.json").rename(tmp_path / ".model.json.pending")
    save(tmp_path, 2)
    assert read_model(tmp_path, "toy")[1]["value"] == 2
