"""Print the forecaster's benchmark tables: speed, memory, accuracy, link counts and planes.

DATA holds tasks.csv, tasks/ and temporal/. Each result is kept in RESULTS and not measured again, so use
a new folder after changing the code.
"""

from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click
from benchmarking import speed
from benchmarking.tasks import Task, kept, read_tasks

PARTS = ("speed", "accuracy", "counts", "planes", "original")


def accuracy_tables(
    tasks: list[Task],
    parts: tuple[str, ...],
    seeds: int,
    jobs: int,
    results: Path,
    held_out: Path | None,
    device: str,
) -> list[str]:
    from benchmarking.accuracy import SEEDED, UNTRAINED, WITHOUT, Job, Results, run_job, tables

    plan = []
    if "accuracy" in parts:
        untrained = tuple(method for method in UNTRAINED if held_out or method != "pretrained")
        plan += [Job(task, seed, SEEDED) for task in tasks for seed in range(seeds)]
        plan += [Job(task, 0, untrained) for task in tasks]
    if "original" in parts:
        plan += [Job(task, 0, ("original",)) for task in tasks if task.name == "tags-ubuntu"]
    if "planes" in parts:
        plan += [
            Job(task, 0, tuple(WITHOUT)[start : start + 3])
            for task in tasks
            for start in range(0, len(WITHOUT), 3)
        ]
    found: Results = defaultdict(lambda: defaultdict(list))
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        run = partial(run_job, results=results, held_out=held_out, device=device)
        for job, methods in zip(plan, pool.map(run, plan), strict=True):
            for method, result in methods.items():
                found[method][job.task.name].append(result)
    return tables(tasks, found) if plan else []


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("results", type=click.Path(file_okay=False, path_type=Path))
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--task", "names", multiple=True, help="Only these tasks.")
@click.option("--peer", help="A command that takes: train|score GRAPH AS_OF DAYS MODEL [PAIRS OUT].")
@click.option("--held-out", type=Path, help="From pretrain.py. Without it the pretrained model gets no AUC.")
@click.option("--pairs", "counts", type=int, multiple=True, default=(1000, 10_000_000), show_default=True)
@click.option("--seeds", default=3, show_default=True)
@click.option("--jobs", default=2, show_default=True, help="Accuracy runs at once, on one thread each.")
@click.option("--device", default="cpu", show_default=True)
def main(
    data: Path,
    results: Path,
    parts: tuple[str, ...],
    names: tuple[str, ...],
    peer: str | None,
    held_out: Path | None,
    counts: tuple[int, ...],
    seeds: int,
    jobs: int,
    device: str,
) -> None:
    tasks = [task for task in read_tasks(data) if not names or task.name in names]
    results.mkdir(parents=True, exist_ok=True)
    if "speed" in parts:
        click.echo(
            speed.table(
                [row for task in tasks for row in speed.measure(task, list(counts), peer, results, device)]
            )
        )
    if "counts" in parts:
        from benchmarking.counts import measure, table

        ratios = {
            task.name: kept(results / f"{task.name}, counts.json", partial(measure, task)) for task in tasks
        }
        click.echo(table(ratios))
    if set(parts) - {"speed", "counts"}:
        click.echo("\n".join(accuracy_tables(tasks, parts, seeds, jobs, results, held_out, device)))


if __name__ == "__main__":
    main()
