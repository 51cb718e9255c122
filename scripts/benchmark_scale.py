"""Train and score on generated graphs of growing size, with about a node for every 100 events."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import numpy as np
import pyarrow as pa
from benchmarking.speed import NYEARS, cell, timed
from benchmarking.tasks import markdown

from nyears.graph.generate import TOPICS, generate_graph
from nyears.io import write_table

PAIRS = 1_000_000


def write_files(events: int, edges: Path, pairs: Path) -> None:
    nodes = events // 91  # some never get a link
    graph = generate_graph(nodes, events, process=TOPICS._replace(reach=20 / nodes, lifetime=3))

    def ends(source: np.ndarray, target: np.ndarray) -> dict[str, pa.Array]:
        columns = {"source": source, "target": target}
        return {name: pa.DictionaryArray.from_arrays(end, graph.names) for name, end in columns.items()}

    write_table(pa.table(ends(*np.random.default_rng(0).integers(graph.node_count, size=(2, PAIRS)))), pairs)
    write_table(
        pa.table(ends(graph.source, graph.target) | {"date": graph.time.astype("datetime64[s]")}), edges
    )
    click.echo(graph, err=True)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--events", "sizes", type=int, multiple=True, default=(10**6, 10**7, 10**8), show_default=True)
@click.option("--files-only", is_flag=True, help="Generate the graphs, and time nothing.")
def main(folder: Path, sizes: tuple[int, ...], files_only: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for events in sizes:
        edges, pairs, model = (folder / f"{events}{end}" for end in (".parquet", "-pairs.parquet", "-model"))
        if not edges.exists():
            with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's
                pool.submit(write_files, events, edges, pairs).result()
        if not files_only:
            train = timed([*NYEARS, "train", edges, "--years", 3, "--out", model])
            score = timed([*NYEARS, "score", edges, pairs, "--model", model, "--out", folder / "scores.csv"])
            rows.append([f"{events:,}", cell(*train), cell(*score)])
    click.echo(markdown("Generated graphs", ["events", "train", f"score {PAIRS:,} pairs"], rows))


if __name__ == "__main__":
    main()
