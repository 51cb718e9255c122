"""Set up .venv in this clone, then run the demo or the tests. It needs only Python.

python scripts/quickstart.py demo
python scripts/quickstart.py test [PYTEST OPTIONS]
"""

from __future__ import annotations  # so that too old a Python gets as far as being told so

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
JOBS = {"demo": (".", ["nyears", "demo"]), "test": (".[dev]", ["pytest"])}
OLDEST_PYTHON = (3, 11)


def succeeds(*arguments: str) -> bool:
    try:
        return subprocess.run([PYTHON, *arguments], capture_output=True).returncode == 0
    except OSError:
        return False


def is_usable() -> bool:
    """Whether .venv is a virtual environment, of a recent enough Python, that has pip or can be given it."""
    sound = f"import sys; sys.exit(sys.version_info < {OLDEST_PYTHON} or sys.prefix == sys.base_prefix)"
    pip = ("-m", "pip", "--version")
    return succeeds("-c", sound) and (succeeds(*pip) or (succeeds("-m", "ensurepip") and succeeds(*pip)))


def main(arguments: list[str]) -> int | str:
    if not arguments or arguments[0] not in JOBS:
        return __doc__
    if not is_usable():
        if sys.version_info < OLDEST_PYTHON:
            return "nyears needs Python {}.{} or later; run this script with one.".format(*OLDEST_PYTHON)
        if ENVIRONMENT.exists():
            print(f"{ENVIRONMENT} is half made, or its Python is too old. Making it again.", file=sys.stderr)
        try:
            # As `python -m venv` does: a copy of some interpreters cannot find its libraries.
            venv.create(ENVIRONMENT, clear=True, symlinks=sys.platform != "win32", with_pip=True)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            return f"Could not make {ENVIRONMENT}: {error}"
    requirement, module = JOBS[arguments[0]]
    installed, project = ENVIRONMENT / f"{arguments[0]}.installed", (ROOT / "pyproject.toml").read_bytes()
    if not installed.exists() or installed.read_bytes() != project:
        print(
            f"Installing nyears in {ENVIRONMENT}. torch is large, so this takes a few minutes.",
            file=sys.stderr,
        )
        if status := subprocess.call([PYTHON, "-m", "pip", "install", "-q", "-e", requirement], cwd=ROOT):
            return status
        installed.write_bytes(project)
    return subprocess.call([PYTHON, "-m", *module, *arguments[1:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
