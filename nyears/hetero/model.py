"""The typed-graph model: fit, complete, score, save and load."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np
import pyarrow as pa
import torch
from torch_geometric.data import HeteroData

from nyears.common.errors import NYearsError
from nyears.common.model import Model
from nyears.common.model_folder import Arrays
from nyears.common.progress import note, progress
from nyears.common.threads import using_threads
from nyears.hetero.builder import folder_files, read_folder
from nyears.hetero.completion import Queries, accuracy, complete
from nyears.hetero.config import HeteroConfig
from nyears.hetero.evaluation import Figures
from nyears.hetero.graph import GOES_WITH, PRODUCT, EdgeType, Schema, TypedGraph, as_edge_types
from nyears.hetero.network import Network
from nyears.hetero.problem import checked_edge_types, contents_of, is_grouped, names_of, tasks_of
from nyears.hetero.scorer import Scorer
from nyears.hetero.tables import node_numbers
from nyears.hetero.text import TEXT_MODEL
from nyears.hetero.training import Trainer
from nyears.io import ReadOptions, iter_pairs, with_columns

if TYPE_CHECKING:
    import pandas as pd


class Prepared(NamedTuple):
    """A graph that a network has embedded already."""

    data: HeteroData
    network: Network
    scorer: Scorer


Data: TypeAlias = HeteroData | Prepared | str | Path


class HeteroModel(Model[HeteroConfig]):
    """A heterogeneous GNN that completes groups, or predicts the links of any `HeteroData`.

    `data` is a `HeteroData`, a folder of tables, or what `prepare` gave. After `fit`, `validation` holds
    the figures for each predicted edge type.
    """

    kind = "hetero"
    config_class = HeteroConfig

    validation: dict[EdgeType, Figures]
    _network: Network | None = None
    _schema: Schema
    # Where the products' embeddings came from: a "text_model" or an "embeddings_file", if either.
    _embedded_by: dict[str, str]
    _is_loaded = False  # if so, a folder and not the user named the text model

    @property
    def is_fitted(self) -> bool:
        return self._network is not None

    @property
    def network(self) -> Network:
        """The trained torch module."""
        self._require_fitted()
        assert self._network is not None
        return self._network

    def fit(self, data: Data, /, edge_types: Sequence[EdgeType] | None = None) -> Self:
        """Learn to predict `edge_types`; by default, which products go together."""
        self._network = None
        data = self.read(data)
        edge_types, training = checked_edge_types(data, edge_types), self.config.training
        gpus = [torch.cuda.current_device()] if self.device == "cuda" else []
        with using_threads(self.config.threads), torch.random.fork_rng(gpus):
            torch.manual_seed(self.config.seed)
            self._schema = Schema.of(data, self.config.network)
            graph = TypedGraph.of(data, self._schema)
            problem = contents_of(data, graph, edge_types), tasks_of(data, graph, edge_types)
            trainer = Trainer(graph, *problem, training, self.config.seed)
            outputs = {
                kind: 1 + (is_grouped(data, kind) and training.category_negatives > 0) for kind in edge_types
            }
            network = Network(self._schema, outputs, self.config.network).to(self.device)
            self.validation = trainer.train(network)
        products = data[PRODUCT] if PRODUCT in data.node_types else {}
        self._embedded_by = {
            key: products[key] for key in ("text_model", "embeddings_file") if key in products
        }
        self._network = network
        return self

    def read(self, data: Data, *, embeddings: Any = None) -> HeteroData:
        """A folder's graph. Unless `embeddings` are given, a trained model gets them as it did before."""
        if isinstance(data, HeteroData | Prepared):
            return data.data if isinstance(data, Prepared) else data
        if not isinstance(data, str | Path):
            raise NYearsError(
                f"expected a HeteroData or a folder, not a {type(data).__name__}; see build_graph"
            )
        text_model = self._embedded_by.get("text_model") if self.is_fitted else self.config.text_model
        if embeddings is None and text_model is None and self.is_fitted and PRODUCT in self._schema.centres:
            name = self._embedded_by.get("embeddings_file")
            embeddings = Path(data) / name if name else folder_files(data).get("embeddings")
            if embeddings is None or (Path(data).is_dir() and not embeddings.is_file()):
                raise NYearsError(
                    f"the model was trained on embeddings from {name or 'a table in memory'}, "
                    "which cannot be found; give them with --embeddings"
                )
        download = not self._is_loaded or text_model in (None, TEXT_MODEL)
        with using_threads(self.config.threads):
            return read_folder(
                data,
                embeddings=embeddings,
                text_model=text_model,
                device=self.config.device,
                download=download,
            )

    def prepare(self, data: Data) -> Prepared:
        """Embed the graph now, so that any number of later calls need not."""
        network = self.network
        if isinstance(data, Prepared) and data.network is network:
            return data
        data = self.read(data)
        with using_threads(self.config.threads):
            graph = TypedGraph.of(data, self._schema)
            return Prepared(
                data, network, Scorer(network, graph, contents_of(data, graph, list(network.outputs)))
            )

    def embed(self, data: Data) -> dict[str, np.ndarray]:
        """Every node's embedding, by node type."""
        return {kind: state.cpu().numpy() for kind, state in self.prepare(data).scorer.embeddings.items()}

    def complete(
        self,
        data: Data,
        queries: Any,
        *,
        top: int | None = None,
        search: bool = False,
        category: str | None = None,
        popular: bool = False,
    ) -> "pd.DataFrame":
        """`outfit_id, predicted_product`; with `top`, that many rows a query, which add `rank, score`.

        Chooses among each query's `candidates`, or with `search` or no such column, among all products.
        `popular` lets a candidate's popularity count, as it always does in a search. If the queries have
        a `missing_product`, the frame's `attrs["accuracy"]` is the share of them that were found.
        """
        self._edge_type(GOES_WITH)
        if top is not None and top < 1:
            raise NYearsError(f"top must be 1 or more, not {top}")
        graph = self.read(data)
        asked = Queries.read(queries, graph, search, category)
        scorer = self.prepare(data if isinstance(data, Prepared) else graph).scorer
        with using_threads(self.config.threads):
            predictions, owners = complete(scorer, asked, graph, top, popular)
        frame = predictions.to_pandas(integer_object_nulls=True)
        hits, answered = accuracy(asked, predictions, owners)
        if answered:
            frame.attrs["accuracy"] = hits / answered
            measure = "accuracy" if (top or 1) == 1 else f"answer in the top {top}"
            note(f"{measure}: {hits / answered:.4f} ({hits:,} of {answered:,} queries)")
        return frame

    def score(self, data: Data, pairs: Any, edge_type: EdgeType | None = None) -> "pd.DataFrame":
        """`pairs` with a `score`: the log odds of a true link against a link to a random node.

        Nodes go by their type's `names`, or else by number. A tensor is read as an `edge_index`.
        """
        return pa.concat_tables(self.score_batches(data, pairs, edge_type)).to_pandas()

    def score_batches(
        self, data: Data, pairs: Any, edge_type: EdgeType | None = None, options: ReadOptions | None = None
    ) -> Iterator[pa.Table]:
        """`score`, a batch at a time."""
        edge_type, graph = self._edge_type(edge_type), self.read(data)
        node_types = edge_type[::2]
        names = [names_of(graph, node_type) for node_type in node_types]
        label = str(pairs) if isinstance(pairs, str | Path) else "the pairs"
        if isinstance(pairs, torch.Tensor):
            if (
                pairs.ndim != 2
                or len(pairs) != 2
                or any(
                    ((ends < 0) | (ends >= len(known))).any()
                    for ends, known in zip(pairs, names, strict=True)
                )
            ):
                raise NYearsError("a tensor of pairs must be an edge_index: two rows of node numbers")
            pairs = pa.table(list(map(pa.Array.take, names, pairs.cpu().numpy())), ["source", "target"])
        stream = iter_pairs(pairs, options, known=pa.concat_arrays(names).unique())
        scorer = self.prepare(data if isinstance(data, Prepared) else graph).scorer
        with progress("scoring", total=stream.total, unit="pairs") as bar:
            for batch in stream:
                sources = node_numbers(names[0], batch.source, label, node_types[0])
                targets = node_numbers(names[1], batch.target, label, node_types[1])
                with using_threads(self.config.threads):
                    scores = scorer.pair_scores(edge_type, sources, targets)
                yield with_columns(batch.table, {"score": pa.array(scores)})
                bar.update(len(scores))

    def _edge_type(self, wanted: EdgeType | None) -> EdgeType:
        known = list(self.network.outputs)
        if wanted is None and len(known) == 1:
            return known[0]
        if wanted is None or wanted not in known:
            raise NYearsError(
                f"this model predicts {', '.join(map(str, known))}; the edge type given is {wanted}"
            )
        return wanted

    def _state(self) -> tuple[Arrays, dict[str, Any]]:
        arrays, schema = self._schema.to_state()
        arrays |= {
            f"network/{name}": value.cpu().numpy() for name, value in self.network.state_dict().items()
        }
        predicts = [
            {"edge_type": kind, "outputs": count, "validation": self.validation.get(kind, {})}
            for kind, count in self.network.outputs.items()
        ]
        return arrays, {"predicts": predicts, "embedded_by": self._embedded_by, "schema": schema}

    def _restore(self, arrays: Arrays, info: dict[str, Any]) -> None:
        self._schema, self._embedded_by = Schema.from_state(arrays, info["schema"]), info["embedded_by"]
        self._is_loaded = True
        kinds = as_edge_types([entry["edge_type"] for entry in info["predicts"]])
        predicts = dict(zip(kinds, info["predicts"], strict=True))
        self.validation = {kind: entry["validation"] for kind, entry in predicts.items()}
        outputs = {kind: entry["outputs"] for kind, entry in predicts.items()}
        network = Network(self._schema, outputs, self.config.network)
        network.load_state_dict(
            {name: torch.tensor(arrays[f"network/{name}"]) for name in network.state_dict()}
        )
        self._network = network.to(self.device)
