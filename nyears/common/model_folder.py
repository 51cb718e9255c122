"""A model on disk: arrays in `model.safetensors`, everything else in `model.json`. No pickle."""

import hashlib
import json
import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from nyears.common.atomic import atomic_path, check_output
from nyears.common.errors import NYearsError

WEIGHTS, INFO = "model.safetensors", "model.json"
# Two files cannot be replaced in one step. The new description waits under this name while the
# weights are replaced, so that one description matches the weights at every moment.
PENDING_INFO = ".model.json.pending"

Arrays = dict[str, np.ndarray]


def check_model_output(folder: str | Path, kind: str) -> None:
    """Refuse, before training starts, a path where saving would fail or overwrite something else."""
    folder = Path(folder)
    check_output(folder, is_folder=True)
    if folder.exists() and not folder.is_dir():
        raise NYearsError(f"{folder} is a file, but a model is a folder; choose another output path")
    descriptions = (path.read_bytes() for path in (folder / PENDING_INFO, folder / INFO) if path.is_file())
    # Not parsed as JSON, so that a damaged model can be replaced.
    ours = next((text for text in descriptions if b'"nyears_format"' in text), None)
    if ours is None:
        if any(folder.glob("[!.]*")):
            raise NYearsError(f"{folder} holds other files and is not a model; choose a new or empty folder")
    elif (found := re.search(rb'"kind":\s*"(\w+)"', ours)) and found[1].decode() != kind:
        raise NYearsError(
            f"{folder} holds a {found[1].decode()} model, which a {kind} model would replace; "
            "choose another folder, or delete that one"
        )


def write_model(
    folder: str | Path, kind: str, arrays: Arrays, info: dict[str, Any], version: int = 1
) -> None:
    """Save a model. Whenever this is stopped, the folder holds the earlier model or the new one, whole."""
    check_model_output(folder, kind)
    folder = Path(folder).resolve()
    weights = safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})
    header = {"nyears_format": version, "kind": kind, "sha256": hashlib.sha256(weights).hexdigest()}
    description = json.dumps(header | info, indent=2, allow_nan=False).encode()
    is_new = not folder.exists()
    folder.mkdir(exist_ok=True)
    try:
        for name, content in ((PENDING_INFO, description), (WEIGHTS, weights)):
            with atomic_path(folder / name) as temporary:
                temporary.write_bytes(content)
        (folder / PENDING_INFO).replace(folder / INFO)
    except BaseException:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise


def read_model(
    folder: str | Path, kind: str, formats: tuple[int, ...] = (1,)
) -> tuple[Arrays, dict[str, Any]]:
    """The arrays and description of a saved model of this kind, in one of these formats."""
    folder = Path(folder)
    if folder.is_file():
        raise NYearsError(f"{folder} is a file; a model is the whole folder that train wrote")
    if not ((folder / INFO).exists() or (folder / WEIGHTS).exists()):
        raise NYearsError(f"{folder}: no such model folder")
    try:
        weights = (folder / WEIGHTS).read_bytes()
        checksum = hashlib.sha256(weights).hexdigest()
        pending = folder / PENDING_INFO
        interrupted = pending.exists() and checksum in pending.read_text("utf-8")
        info = json.loads((pending if interrupted else folder / INFO).read_bytes())
        version, found_kind, expected = info["nyears_format"], info["kind"], info["sha256"]
    except FileNotFoundError as error:
        raise damaged(folder, f"{Path(error.filename).name} is missing") from None
    except (ValueError, KeyError, TypeError):
        raise damaged(folder, f"{INFO} does not describe a nyears model") from None
    if found_kind != kind:
        raise NYearsError(f"{folder} holds a {found_kind} model, but a {kind} model is needed here")
    if version not in formats:
        raise NYearsError(
            f"{folder} has model format {version}, which this nyears cannot read; upgrade nyears"
        )
    if checksum != expected:
        raise damaged(folder, f"{WEIGHTS} does not match its checksum")
    return safetensors.numpy.load(weights), info


def damaged(folder: str | Path, reason: str) -> NYearsError:
    return NYearsError(f"the model in {folder} is damaged: {reason}")
