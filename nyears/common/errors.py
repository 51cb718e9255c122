"""The one error that users see."""

from importlib.util import find_spec


class NYearsError(ValueError):
    """Bad input, described in one line that names the cause and, where there is one, the fix."""


def require_extra(module: str, extra: str) -> None:
    """Stop with the install command unless `module`, which comes with `extra`, is installed."""
    if find_spec(module) is None:
        raise NYearsError(f'this needs {module}: in your clone of nyears, run pip install ".[{extra}]"')
