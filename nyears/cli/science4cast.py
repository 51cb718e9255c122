from typing import Any

import click

from nyears.cli.options import config_options, machine_options


@click.command(epilog="Example: nyears science4cast SemanticGraph_delta_3_cutoff_0_minedge_1.pkl")
@click.argument("file")
@click.option("--solution", metavar="FILE", help="The labels, where FILE lacks them.")
@click.option("--out", metavar="FILE", help="A .json submission, or the scores as CSV, Parquet or Excel.")
@config_options
@machine_options
def science4cast(file: str, solution: str | None, out: str | None, **settings: Any) -> None:
    """Train on a Science4Cast file's graph, score its pairs, and report the AUC if they have labels.

    The file sets the horizon, the last day and the number of events that make a link.
    """
    from nyears.common.atomic import check_output
    from nyears.common.errors import NYearsError
    from nyears.common.progress import note
    from nyears.forecast.forecaster import Forecaster
    from nyears.forecast.science4cast import solve
    from nyears.io import read_science4cast, write_table

    if out:
        check_output(out, (file, solution))
    task = read_science4cast(file, solution)
    if task.labels is None and not out:
        raise NYearsError(f"{file} has no labels; give --solution for an AUC, or --out for a submission")
    note(
        f"{task.years} years ahead of {task.as_of}; least degree {task.min_degree}; "
        f"{task.min_edges} events make a link"
    )
    model = Forecaster(years=task.years, min_events=task.min_edges, **settings)
    solved = solve(task, model.fit(task.graph, as_of=task.as_of, validate=False))
    if out:
        write_table(solved.scores, out)
    for kind, auc in solved.auc.items():
        click.echo(f"AUC {auc:.4f}  {kind}")
