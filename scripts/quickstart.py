"""Set up .venv in this clone, then run the demo or the tests. It needs only Python.

python scripts/quickstart.py demo
python scripts/quickstart.py test [PYTEST OPTIONS]
"""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
JOBS = {"demo": (".", ["nyears", "demo"]), "test": (".[dev]", ["pytest"])}


def main(arguments: list[str]) -> int | str:
    if not arguments or arguments[0] not in JOBS:
        return __doc__
    requirement, module = JOBS[arguments[0]]
    installed, project = ENVIRONMENT / f"{arguments[0]}.installed", (ROOT / "pyproject.toml").read_bytes()
    if not installed.exists() or installed.read_bytes() != project:
        print(
            f"Installing nyears in {ENVIRONMENT}. torch is large, so this takes a few minutes.",
            file=sys.stderr,
        )
        if not PYTHON.exists():
            venv.create(ENVIRONMENT, with_pip=True)
        if status := subprocess.call([PYTHON, "-m", "pip", "install", "-q", "-e", requirement], cwd=ROOT):
            return status
        installed.write_bytes(project)
    return subprocess.call([PYTHON, "-m", *module, *arguments[1:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
