"""The learned distance estimator."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from nyears.common.arrays import text_bytes
from nyears.common.errors import require_extra
from nyears.common.model import Model
from nyears.common.model_folder import Arrays
from nyears.common.threads import using_threads
from nyears.distance.config import DistanceConfig
from nyears.distance.embeddings import Embeddings, node2vec
from nyears.distance.fitting import fit_predictor
from nyears.distance.graph import read_static_graph
from nyears.distance.predictor import Predictor
from nyears.distance.query import Distances


class DistanceEstimator(Model[DistanceConfig], Distances):
    """Estimates any pair's distance in constant time, without the graph.

    After `fit`, `report` holds its errors and its baselines' on pairs that training never started from.
    The network trains on `device`; answers always come from the CPU.
    """

    kind = "distance"
    config_class = DistanceConfig
    status = "estimate"
    batch_rows = 1 << 20

    report: dict[str, Any] | None = None
    _predictor: Predictor | None = None

    def __init__(self, config: DistanceConfig | str | Path | None = None, **settings: Any) -> None:
        super().__init__(config, **settings)
        self.threads = self.config.threads

    def fit(self, data: Any, /, embeddings: Embeddings | str | Path | None = None) -> Self:
        """Train on anything that `read_static_graph` takes.

        `embeddings`, or a word2vec text file, become inputs of the network in place of running node2vec.
        """
        config = self.config if embeddings is None else DistanceConfig.build(self.config, embed=True)
        if config.training.tensorboard is not None:
            require_extra("tensorboard", "distance")
        with using_threads(self.threads):
            graph = read_static_graph(data)
            if isinstance(embeddings, str | Path):
                embeddings = Embeddings.load(embeddings, graph)
            elif embeddings is None and config.embed:
                embeddings = node2vec(graph, config.node2vec, config.seed)
            vectors = None if embeddings is None else embeddings.of_nodes(graph)
            self._predictor, self.report = fit_predictor(graph, vectors, config, self.device)
        self.config, self._names, self.fold_case = config, graph.names, graph.fold_case
        self.numbered = graph.numbered
        return self

    @property
    def is_fitted(self) -> bool:
        return self._predictor is not None

    @property
    def names(self) -> pa.Array:
        self._require_fitted()
        return self._names

    def _between(
        self, source: np.ndarray, target: np.ndarray, advance: Callable[[int], object]
    ) -> np.ndarray:
        assert self._predictor is not None
        distances = self._predictor.estimate(source, target)
        advance(len(distances))
        return distances

    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        assert self._predictor is not None
        arrays, facts = self._predictor.state()
        arrays["names.text"], arrays["names.starts"] = text_bytes(self.names)
        if self.numbered is not None:
            arrays["names.numbered"] = self.numbered
        return arrays, {
            "nodes": len(self.names),
            "fold_case": self.fold_case,
            "lengths": facts,
            "report": self.report,
        }

    def _restore(self, arrays: Arrays, info: dict[str, Any]) -> None:
        # Training again must not write where a model folder says.
        training = self.config.training.model_copy(update={"tensorboard": None})
        self.config = self.config.model_copy(update={"training": training})
        buffers = [None, pa.py_buffer(arrays["names.starts"]), pa.py_buffer(arrays["names.text"])]
        self._names = pa.Array.from_buffers(pa.large_string(), len(arrays["names.starts"]) - 1, buffers)
        self._names.validate(full=True)
        self.numbered = arrays.get("names.numbered")
        if self.numbered is not None and not np.isin(self.numbered, np.arange(len(self._names))).all():
            raise ValueError("a vertex number stands for no node")
        self._predictor = Predictor.restore(self.config, arrays, info["lengths"], len(self._names))
        self.fold_case, self.report = bool(info["fold_case"]), info["report"]
