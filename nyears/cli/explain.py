from typing import TYPE_CHECKING, Any

import click

from nyears.cli.forecasting import model_options, open_model
from nyears.cli.options import as_of_option, machine_options
from nyears.cli.reading import read_options

if TYPE_CHECKING:
    from nyears.io import ReadOptions


@click.command(
    epilog='Example: nyears explain data/edges.csv "programmable cameras" "quantum circuits" --years 3'
)
@click.argument("graph")
@click.argument("a")
@click.argument("b")
@click.option("--out", type=click.Path(dir_okay=False), help="Also draw the explanation, as PNG, SVG or PDF.")
@model_options
@as_of_option
@machine_options
@read_options
def explain(
    graph: str,
    a: str,
    b: str,
    out: str | None,
    model: str | None,
    as_of: str | None,
    reading: "ReadOptions",
    **options: Any,
) -> None:
    """Say why the unlinked nodes A and B have their probability of linking."""

    if out:
        from nyears.report.figures import check_picture

        check_picture(out, (graph, model))
    forecaster = open_model(model, **options)
    explanation = forecaster.explain(forecaster.read(graph, reading), a, b, as_of=as_of)
    click.echo(explanation)
    if out:
        from nyears.report import plot_explanation, save_figure

        save_figure(plot_explanation(explanation), out)
