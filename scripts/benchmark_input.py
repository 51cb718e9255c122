"""Time the reader against pyarrow on generated CSV files, and the path that scored pairs take.

    python scripts/benchmark_input.py FOLDER --rows 10000000

The files are made in FOLDER and kept. Each job runs in a fresh process; its time leaves out imports.
"""

import logging
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
from pyarrow import csv

from nyears.common.arrays import from_numpy
from nyears.common.threads import ordered_map
from nyears.io import iter_pairs, read_graph, table_writer, with_columns, write_table

# Each kind of file, with its number of names.
KINDS = {"words": 100_000, "quoted": 100_000, "numbers": 1_000_000}


def make(path: Path, kind: str, rows: int) -> None:
    """`words` has ISO dates, `quoted` ISO times with every text in quotes, `numbers` Unix seconds."""
    rng, count = np.random.default_rng(0), KINDS[kind]
    names = pa.array(range(count) if kind == "numbers" else [f"concept {node}" for node in range(count)])
    style = csv.WriteOptions(quoting_style="needed" if kind == "quoted" else "none")
    unit = {"words": "datetime64[D]", "quoted": "datetime64[s]", "numbers": "int64"}[kind]
    with path.open("wb") as file:
        for start in range(0, rows, 1_000_000):
            size = min(1_000_000, rows - start)
            source, target = (names.take(rng.integers(count, size=size)) for _ in range(2))
            times = rng.integers(10**9, 17 * 10**8, size).astype("datetime64[s]").astype(unit)
            style.include_header = start == 0
            csv.write_csv(pa.table({"source": source, "target": target, "time": times}), file, style)


def pyarrow_alone(path: Path) -> None:
    table = csv.read_csv(path)
    for end in ("source", "target"):
        table[end].dictionary_encode()


def copy_pairs(path: Path, out: Path) -> None:
    """All that `score` does but the scoring."""
    probabilities = from_numpy(np.random.default_rng(0).random(1 << 19, np.float32))
    with table_writer(out) as writer:
        tables = (
            with_columns(batch.table, {"probability": probabilities[: len(batch.table)]})
            for batch in iter_pairs(path, batch_rows=len(probabilities))
        )
        for encoded in ordered_map(writer.encode, tables):
            writer.append(encoded)
    out.unlink()


def save_pairs(path: Path, outputs: list[Path]) -> None:
    table = csv.read_csv(path).select(["source", "target"])
    for out in outputs:
        write_table(table, out)


def timed(job: Callable[..., object], *arguments: object) -> tuple[float, float]:
    logging.getLogger("nyears").setLevel("WARNING")
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def measure(repeats: int, job: Callable[..., object], *arguments: object) -> tuple[float, float]:
    """The best run's seconds and peak gigabytes."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        return min(pool.submit(timed, job, *arguments).result() for _ in range(repeats))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--rows", default=10_000_000, show_default=True)
@click.option("--kind", "kinds", type=click.Choice(list(KINDS)), multiple=True, default=list(KINDS))
@click.option("--repeats", default=3, show_default=True)
@click.option("--pairs/--no-pairs", default=True, help="Also time pairs, file to file.")
def main(folder: Path, rows: int, kinds: list[str], repeats: int, pairs: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for kind in kinds:
        path = folder / f"{kind}-{rows}.csv"
        if not path.exists():
            measure(1, make, path, kind, rows)
        (ours, memory), (theirs, _) = (measure(repeats, job, path) for job in (read_graph, pyarrow_alone))
        click.echo(
            f"{path.name}: {ours:.2f} s, {memory:.2f} GB; pyarrow {theirs:.2f} s; {ours / theirs:.1f}x"
        )
    if pairs:
        inputs = [folder / f"pairs-{rows}.{end}" for end in ("csv", "parquet")]
        if not all(path.exists() for path in inputs):
            measure(1, save_pairs, folder / f"{kinds[0]}-{rows}.csv", inputs)
        for path in inputs:
            for out in (folder / "scores.csv", folder / "scores.parquet"):
                seconds, memory = measure(repeats, copy_pairs, path, out)
                click.echo(f"{path.name} to {out.name}: {seconds:.2f} s, {memory:.2f} GB")


if __name__ == "__main__":
    main()
