"""Files that appear whole or not at all."""

import glob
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
        if isinstance(source, str | Path) and _is_read_from(path, Path(source).expanduser()):
            raise NYearsError(f"{path} is also an input, or would become one; choose another output path")


def _is_read_from(path: Path, source: Path) -> bool:
    """Whether `path` is the file `source`, or among the files of that folder, model or pattern."""
    if not source.exists():
        matches = glob.glob(str(source), recursive=True)  # noqa: PTH207
        return bool(matches) and (
            path.resolve().match(str(source.resolve()))
            or path.resolve() in {Path(each).resolve() for each in matches}
        )
    if source.is_dir() and path.resolve().parent.samefile(source):
        return path.name.startswith("model.") or not (source / "model.json").exists()
    return path.exists() and path.samefile(source)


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
