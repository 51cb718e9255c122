"""Time training and scoring on a GPU, on the first task in DATA, and compare its scores with the CPU's."""

import tempfile
import time
from pathlib import Path

import click
import numpy as np
from benchmarking.speed import NYEARS, timed
from benchmarking.tasks import markdown, read_tasks
from sklearn.metrics import roc_auc_score

from nyears import Forecaster, read_graph
from nyears.forecast.train.validation import POPULATIONS, uniform_pairs

PAIRS = 20_000_000


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    task = read_tasks(data)[0]
    with tempfile.TemporaryDirectory() as folder:
        options = ["--as-of", task.as_of, "--horizon", f"{task.days}d", "--device", "cuda", "--out", folder]
        rows = [
            ["`nyears train`, whole command", f"{timed([*NYEARS, 'train', task.graph, *options])[0]:.0f} s"]
        ]
        models = {device: Forecaster.load(folder, device=device) for device in ("cuda", "cpu")}
    graph, scores = read_graph(task.graph), {}
    for device, model in models.items():
        scorer = model.scorer(graph, task.as_of)
        a, b = uniform_pairs(scorer.snapshot, PAIRS, np.random.default_rng(0)).astype(np.int32)
        scorer.probability(a[: PAIRS // 10], b[: PAIRS // 10])
        began = time.perf_counter()
        scores[device] = scorer.probability(a, b)
        rows.append(
            [f"pairs a second, snapshot loaded, {device}", f"{PAIRS / (time.perf_counter() - began):,.0f}"]
        )
    rows.append(["largest difference in probability", f"{np.abs(scores['cuda'] - scores['cpu']).max():.1e}"])
    scored = models["cuda"].score(graph, task.pairs, as_of=task.as_of).groupby("population")
    auc = {name: roc_auc_score(part["label"], part["probability"]) for name, part in scored}
    rows.append(["ROC AUC, uniform / near", " / ".join(f"{auc[name]:.4f}" for name in POPULATIONS)])
    click.echo(markdown(task.name, ["", "measured"], rows))


if __name__ == "__main__":
    main()
