"""Files that appear whole or not at all."""

import glob
import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from nyears.common.errors import NYearsError


def check_output(path: str | Path, inputs: Iterable[object] = (), *, is_folder: bool = False) -> None:
    """Refuse, before any work is done, an output that cannot be written or would replace an input."""
    path = Path(path)
    try:
        if not path.resolve().parent.is_dir():
            raise NYearsError(f"{path}: the folder {path.parent} does not exist")
        if path.is_dir() and not is_folder:
            raise NYearsError(f"{path} is a folder; name a file")
        if not _is_stream(path):
            # Permissions do not tell all: a disk may be read-only, or a name too long.
            trial = _partial(path / "trial" if path.is_dir() else path.resolve())
            trial.touch(exist_ok=False)
            trial.unlink(missing_ok=True)
    except OSError as error:
        raise NYearsError(f"{path} cannot be written: {error.strerror}") from None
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


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """A temporary path that replaces `path` if the block ends without an error.

    A killed run cannot remove its temporary file, so the next one that writes to `path` does.
    """
    check_output(path)
    if _is_stream(Path(path)):
        yield Path(path)
        return
    target = Path(path).resolve()
    _remove_abandoned(target)
    temporary = _partial(target)
    try:
        with temporary.open("xb") as held:
            with suppress(OSError):  # not every file system has locks
                _lock(held)
            yield temporary
            os.fsync(held.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            if sys.platform == "win32":
                held.close()  # or it could not be renamed
            temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """A pipe or /dev/null, which must not be replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


def _partial(path: Path) -> Path:
    """An unused, hidden name on the same file system as `path`, with the same extension."""
    return path.with_name(f".{secrets.token_hex(4)}.{path.name}")


def _remove_abandoned(target: Path) -> None:
    """Remove the partial files of `target` that no living process holds."""
    is_partial = re.compile(rf"\.[0-9a-f]{{8}}\.{re.escape(target.name)}").fullmatch
    for path in target.parent.glob(".*"):
        if is_partial(path.name) and path.is_file():
            with suppress(OSError):
                with path.open("r+b") as file:
                    _lock(file)
                path.unlink()


def _lock(file: BinaryIO) -> None:
    """Hold the file until it is closed or the process dies. On Windows, being open keeps it from removal."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
