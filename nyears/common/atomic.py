"""Files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nyears.common.errors import NYearsError


def check_output(path: str | Path, inputs: Iterable[object] = (), *, is_folder: bool = False) -> None:
    """Refuse, before any work is done, an output that cannot be written or would replace an input."""
    path = Path(path)
    if not path.resolve().parent.is_dir():
        raise NYearsError(f"{path}: the folder {path.parent} does not exist")
    if path.is_dir() and not is_folder:
        raise NYearsError(f"{path} is a folder; name a file")
    for source in inputs:
        if not (isinstance(source, str | Path) and Path(source).exists() and path.exists()):
            continue
        if path.samefile(source) or (
            path.name.startswith("model.") and path.resolve().parent.samefile(source)
        ):
            raise NYearsError(f"{path} is also an input; choose another output path")


def hidden_sibling(path: Path) -> Path:
    """An unused name on the same file system as `path`, with the same extension."""
    return path.with_name(f".{secrets.token_hex(4)}.{path.name}")


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """A temporary path that replaces `path` if the block ends without an error."""
    check_output(path)
    if Path(path).exists() and not Path(path).is_file():  # a pipe or /dev/null must not be replaced
        yield Path(path)
        return
    target = Path(path).resolve()
    temporary = hidden_sibling(target)
    try:
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        with temporary.open("ab") as file:
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
