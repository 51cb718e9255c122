"""The contract that the forecaster, the distance estimator and the typed-graph model share."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

from nyears.common.config import Config
from nyears.common.device import Device, resolve_device
from nyears.common.errors import NYearsError
from nyears.common.model_folder import Arrays, damaged, read_model, write_model

ConfigType = TypeVar("ConfigType", bound=Config)


class Model(ABC, Generic[ConfigType]):
    """`Model(config, **settings).fit(data).save(folder)`, then `Model.load(folder)`.

    `config` is a config object, a TOML file or a bundled config's name. Keyword settings override it.
    """

    kind: ClassVar[str]
    formats: ClassVar[tuple[int, ...]] = (1,)  # the folder formats that it reads; it writes the last
    config_class: ClassVar[type[Config]]

    def __init__(self, config: ConfigType | str | Path | None = None, **settings: Any) -> None:
        self.config = cast(ConfigType, self.config_class.build(config, **settings))
        if self.config.device == "cuda":
            resolve_device("cuda")  # fail now, not after the data is read

    @property
    def device(self) -> str:
        """Where the model runs: "cpu" or "cuda"."""
        return resolve_device(self.config.device)

    @abstractmethod
    def fit(self, data: Any, /) -> Self:
        """Train on `data`, replacing anything learned before."""

    @property
    @abstractmethod
    def is_fitted(self) -> bool: ...

    @abstractmethod
    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        """What was learned: arrays, and facts that JSON can hold."""

    @abstractmethod
    def _restore(self, arrays: Arrays, info: dict[str, Any]) -> None:
        """Take back what `_state` gave, in the release that wrote the format `info["nyears_format"]`."""

    def _require_fitted(self) -> None:
        if not self.is_fitted:
            raise NYearsError(f"this {type(self).__name__} is not trained yet; call fit or load first")

    def save(self, folder: str | Path) -> None:
        self._require_fitted()
        arrays, info = self._state()
        settings = self.config.model_dump(mode="json", exclude={"device", "threads"})
        write_model(folder, self.kind, arrays, {"settings": settings, **info}, self.formats[-1])

    @classmethod
    def load(cls, folder: str | Path, *, device: Device | None = None, threads: int | None = None) -> Self:
        cls(device=device, threads=threads)  # a bad option is not a damaged model
        arrays, info = read_model(folder, cls.kind, cls.formats)
        try:
            model = cls(
                cast(ConfigType, cls.config_class.build(info["settings"])), device=device, threads=threads
            )
            model._restore(arrays, info)
        except (KeyError, TypeError, ValueError, RuntimeError, AttributeError, OverflowError) as error:
            reason = f"{error} is missing" if isinstance(error, KeyError) else str(error).splitlines()[0]
            raise damaged(folder, reason) from None
        return model
