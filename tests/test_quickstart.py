"""The environment that scripts/quickstart.py leaves. Nothing is installed: that call is replaced."""

import runpy
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="links and shell scripts")


@pytest.fixture
def script(tmp_path, monkeypatch):
    (tmp_path / "scripts").mkdir()
    for name in ("scripts/quickstart.py", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path / name)
    monkeypatch.setattr(subprocess, "call", lambda *_, **__: 0)
    return runpy.run_path(str(tmp_path / "scripts" / "quickstart.py"))


def has_pip(python):
    return subprocess.run([python, "-m", "pip", "--version"], capture_output=True).returncode == 0


def test_a_half_made_environment_is_finished_and_nothing_in_it_is_lost(script):
    venv.create(script["ENVIRONMENT"], symlinks=True)
    (script["ENVIRONMENT"] / "mine").touch()
    assert not has_pip(script["PYTHON"])
    assert script["main"](["demo"]) == 0
    assert has_pip(script["PYTHON"])
    assert (script["ENVIRONMENT"] / "mine").exists()


def test_an_environment_of_an_old_python_is_made_again_with_a_link(script):
    venv.create(script["ENVIRONMENT"], symlinks=True)
    (packages,) = script["ENVIRONMENT"].glob("lib/*/site-packages")
    (packages / "old.pth").write_text("import sys; sys.version_info = (3, 9, 0)\n")
    (script["ENVIRONMENT"] / "demo.installed").write_bytes((ROOT / "pyproject.toml").read_bytes())
    assert script["main"](["demo"]) == 0
    assert not (packages / "old.pth").exists()
    assert script["PYTHON"].is_symlink()
    assert has_pip(script["PYTHON"])


def test_a_new_environment_links_the_interpreter(script, monkeypatch):
    monkeypatch.setattr(venv.EnvBuilder, "_setup_pip", lambda *_: None)  # for speed
    assert script["main"](["demo"]) == 0
    assert script["PYTHON"].is_symlink()


def test_too_old_a_python_is_told_so_before_anything_is_made(script, monkeypatch):
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 9, 0))
        message = script["main"](["demo"])
    assert f"Python {needed.removeprefix('>=')} or later" in str(message)
    assert not script["ENVIRONMENT"].exists()
