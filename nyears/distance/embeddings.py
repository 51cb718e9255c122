"""node2vec vectors: making them, their word2vec text files, and a pair's vector from its ends'."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import quote

import numpy as np
import pyarrow as pa

from nyears.common.arrays import texts
from nyears.common.atomic import atomic_path
from nyears.common.errors import NYearsError, require_extra
from nyears.common.progress import progress
from nyears.common.threads import thread_count
from nyears.distance.config import Node2VecSettings, Operator
from nyears.distance.graph import StaticGraph
from nyears.distance.walks import END, Walker
from nyears.graph.names import UNKNOWN, find_names

STEPS_IN_MEMORY = 1_000_000


class Embeddings(NamedTuple):
    names: pa.Array
    vectors: np.ndarray

    def save(self, path: str | Path) -> None:
        """Write word2vec text. It has no quoting, so white space and % in a name are percent-encoded."""
        numbers = " %.9g" * self.vectors.shape[1]
        with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
            file.write("{} {}\n".format(*self.vectors.shape))
            for name, vector in zip(self.names.to_pylist(), self.vectors, strict=True):
                file.write(f"{_as_word(name)}{numbers % tuple(vector.tolist())}\n")

    @classmethod
    def load(cls, path: str | Path, graph: StaticGraph) -> Self:
        """The vectors of `graph`'s nodes from word2vec text, in any order."""
        try:
            with Path(path).open(encoding="utf-8-sig") as file, warnings.catch_warnings(action="ignore"):
                count, dimensions = map(int, file.readline(100).split())
                layout = [("word", object), ("vector", np.float32, (dimensions,))]
                table = np.loadtxt(file, layout, comments=None, ndmin=1)
        except ValueError:
            raise NYearsError(
                f"{path} is not word2vec text: a line with the numbers of nodes and dimensions, "
                "then a name and that many numbers on each line"
            ) from None
        if len(table) != count:
            raise NYearsError(f"{path} announces {count:,} vectors but holds {len(table):,}")
        name_of = {_as_word(name): name for name in graph.names.to_pylist()}
        return cls(texts(name_of.get(word) or word for word in table["word"]), table["vector"])

    def of_nodes(self, graph: StaticGraph) -> np.ndarray:
        """A row for each of `graph`'s nodes. Only a node without links may lack a vector."""
        rows = find_names(self.names, graph.names)
        if len(missing := np.flatnonzero((rows == UNKNOWN) & (graph.degree > 0))):
            raise NYearsError(
                f"the embeddings lack {len(missing):,} of the graph's nodes, such as "
                f"{graph.names[missing[0]].as_py()!r}; make them from this graph with `nyears distance embed`"
            )
        vectors = np.asarray(self.vectors, np.float32)[rows]
        vectors[rows == UNKNOWN] = 0
        if not (vectors.size and np.isfinite(vectors).all()):
            raise NYearsError("the embeddings must be finite numbers")
        return vectors


def _as_word(name: str) -> str:
    return re.sub(r"[\s%]", lambda match: quote(match[0]), name)


def node2vec(graph: StaticGraph, settings: Node2VecSettings | None = None, seed: int = 0) -> Embeddings:
    """Skip-gram vectors from biased walks. gensim repeats its result only when held to one thread."""
    require_extra("gensim", "distance")
    from gensim.models import Word2Vec

    settings = settings or Node2VecSettings()
    walker = Walker(graph, settings.p, settings.q)
    words = np.arange(graph.node_count).astype(str).astype(object)
    walk_total = graph.node_count * settings.walk_count

    def batches() -> Iterator[np.ndarray]:
        """The same walks each time, made afresh since all of them may not fit in memory."""
        rng = np.random.default_rng(seed)
        for _ in range(settings.walk_count):
            parts = graph.node_count * settings.walk_length // STEPS_IN_MEMORY + 1
            for origins in np.array_split(rng.permutation(graph.node_count), parts):
                yield walker.walks(origins, settings.walk_length, rng)

    class Sentences:
        def __iter__(self) -> Iterator[list[str]]:
            walks = (words[walk[walk != END]].tolist() for batch in batches() for walk in batch)
            return iter(progress("node2vec", walks, total=walk_total, unit="walks"))

    visits = np.zeros(graph.node_count, np.int64)
    for batch in batches():
        visits += np.bincount(batch[batch != END], minlength=graph.node_count)
    model = Word2Vec(
        vector_size=settings.dimensions,
        window=settings.window,
        min_count=0,
        sg=1,
        workers=thread_count(),
        seed=seed,
    )
    model.build_vocab_from_freq(dict(zip(words, visits.tolist(), strict=True)))
    model.train(Sentences(), total_examples=walk_total, epochs=settings.epochs)
    return Embeddings(graph.names, model.wv[words])


def combine(one: np.ndarray, two: np.ndarray, operator: Operator) -> np.ndarray:
    """Pairs' vectors from their ends' vectors."""
    if operator == "average":
        return (one + two) / 2
    if operator == "hadamard":
        return one * two
    if operator == "difference":
        return np.abs(one - two)
    return np.hstack([one, two])
