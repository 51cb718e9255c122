"""What exact and estimated distances share: pairs of names in, a table out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pyarrow as pa

from nyears.common.arrays import from_numpy, texts
from nyears.common.errors import NYearsError
from nyears.common.progress import progress
from nyears.common.threads import ordered_map, using_threads
from nyears.graph.names import UNKNOWN, find_names
from nyears.io import ReadOptions, UnknownNames, iter_pairs, table_writer, with_columns

if TYPE_CHECKING:
    import pandas as pd

WRITE_ROWS = 1 << 17


class Distances(ABC):
    """Answers for pairs of nodes: 0 for a node and itself, and infinity where no path exists."""

    status: ClassVar[str]
    batch_rows: ClassVar[int]
    fold_case = False
    numbered: np.ndarray | None = None
    threads: int | None = None

    @property
    @abstractmethod
    def names(self) -> pa.Array:
        """The nodes' names, in the order of their numbers."""

    @abstractmethod
    def _between(
        self, source: np.ndarray, target: np.ndarray, advance: Callable[[int], object]
    ) -> np.ndarray:
        """Distances for valid int32 node numbers. `advance` is told of the pairs as they finish."""

    def between(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """The distance for each pair of node numbers, which are positions in `names`."""
        ends, count = (np.asarray(source), np.asarray(target)), len(self.names)
        if ends[0].ndim != 1 or ends[0].shape != ends[1].shape:
            raise NYearsError("source and target must be two flat arrays of one length")
        if not all(
            end.dtype.kind in "iu" and 0 <= end.min() <= end.max() < count for end in ends if len(end)
        ):
            raise NYearsError(f"node numbers are integers from 0 to {count - 1}; for names, use query")
        with using_threads(self.threads), progress("Distances", total=len(ends[0]), unit="pairs") as bar:
            return self._between(ends[0].astype(np.int32), ends[1].astype(np.int32), bar.update)

    def query(self, pairs: Any, options: ReadOptions | None = None) -> "pd.DataFrame":
        """`pairs` (a file, data frame, (n, 2) array or list) with `distance` and `status` columns added."""
        with using_threads(self.threads):
            return pa.concat_tables(self._tables(pairs, options)).to_pandas()

    def write(
        self,
        pairs: Any,
        path: str | Path | None,
        options: ReadOptions | None = None,
        inputs: Iterable[object] = (),
    ) -> None:
        """Stream `query`'s table to a file, which may not be one of `inputs`, or to stdout."""
        with using_threads(self.threads), table_writer(path, (pairs, *inputs)) as writer:
            parts = (
                table.slice(start, WRITE_ROWS)
                for table in self._tables(pairs, options)
                for start in range(0, len(table), WRITE_ROWS)
            )
            for encoded in ordered_map(writer.encode, parts):
                writer.append(encoded)

    def _tables(self, pairs: Any, options: ReadOptions | None) -> Iterator[pa.Table]:
        options = options or ReadOptions()
        options = replace(options, fold_case=options.fold_case or self.fold_case)
        names, nodes = self.names, np.arange(len(self.names), dtype=np.int32)
        if self.numbered is not None:
            numbers = from_numpy(np.arange(1, len(self.numbered) + 1)).cast(names.type)
            names, nodes = pa.concat_arrays([names, numbers]), np.append(nodes, self.numbered)
        nodes = np.append(nodes, np.int32(UNKNOWN))
        stream, unknown = iter_pairs(pairs, options, batch_rows=self.batch_rows, known=names), UnknownNames()
        statuses = texts(["unknown_node", self.status])
        with progress("Distances", total=stream.total, unit="pairs") as bar:
            for table, *ends in stream:
                source, target = ordered_map(lambda end: nodes[find_names(names, end)], ends)
                for end, numbers in zip(ends, (source, target), strict=True):
                    unknown.add(end, numbers)
                known = (source != UNKNOWN) & (target != UNKNOWN)
                distance = np.zeros(len(known))
                distance[known] = self._between(source[known], target[known], bar.update)
                bar.update(np.count_nonzero(~known))
                status = pa.DictionaryArray.from_arrays(from_numpy(known.view(np.int8)), statuses)
                yield with_columns(table, {"distance": from_numpy(distance, known), "status": status})
        unknown.report()
