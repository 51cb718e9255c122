"""Typed settings, read from TOML. Unknown keys are errors."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from nyears.common.device import Device
from nyears.common.errors import NYearsError


class Settings(BaseModel):
    """A table of a config file."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Config(Settings):
    """The settings that every model has."""

    seed: int = Field(default=0, ge=0, lt=2**32)
    device: Device = "auto"
    threads: PositiveInt | None = None

    @classmethod
    def build(cls, base: "Config | Mapping[str, Any] | str | Path | None" = None, **overrides: Any) -> Self:
        """`base` (a config, a TOML file or a bundled config's name) with the overrides that are not None."""
        if isinstance(base, str | Path):
            values, origin = _read_toml(base), f"{base}: "
        elif base is None or isinstance(base, Config | Mapping):
            values, origin = base.model_dump() if isinstance(base, Config) else dict(base or {}), ""
        else:
            raise NYearsError(f"{base!r} is not a config; give settings by keyword")
        try:
            return cls.model_validate(_merged(values, overrides))
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, first["loc"])) or "settings"
            problem = "unknown setting" if first["type"] == "extra_forbidden" else first["msg"]
            if overrides.get(key) is not None:
                origin = ""  # an override is at fault, not the file
            raise NYearsError(f"{origin}{key}: {problem.removeprefix('Value error, ')}") from None


def _merged(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(values)
    for key, value in overrides.items():
        if isinstance(value, Mapping) and isinstance(merged.get(key, {}), Mapping):
            merged[key] = _merged(merged.get(key, {}), value)
        elif value is not None:
            merged[key] = value
    return merged


def _read_toml(name: str | Path) -> dict[str, Any]:
    if Path(name).is_file():
        content = Path(name).read_bytes()
    else:
        bundled = {
            file.name.removesuffix(".toml"): file
            for file in files("nyears.configs").iterdir()
            if file.name.endswith(".toml")
        }
        if str(name) not in bundled:
            raise NYearsError(
                f"{name}: no such config file; the bundled ones are {', '.join(sorted(bundled))}"
            )
        content = bundled[str(name)].read_bytes()
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise NYearsError(f"{name}: not a valid TOML file: {error}") from None
