from typing import TYPE_CHECKING, Any

import click

from nyears.cli.forecasting import model_options, open_graph, open_model
from nyears.cli.options import as_of_option, machine_options
from nyears.cli.reading import read_options

if TYPE_CHECKING:
    from nyears.io import ReadOptions


@click.command(epilog="Example: nyears discover data/edges.csv --years 3 --top 20")
@click.argument("graph")
@click.option("--top", type=click.IntRange(min=1), default=100, show_default=True, help="How many pairs.")
@click.option("--node", "nodes", metavar="NAME", multiple=True, help="Only pairs with this node; may repeat.")
@click.option("--out", metavar="FILE", help="CSV or Parquet.  [default: stdout]")
@model_options
@as_of_option
@machine_options
@read_options
def discover(
    graph: str,
    top: int,
    nodes: tuple[str, ...],
    out: str | None,
    model: str | None,
    as_of: str | None,
    reading: "ReadOptions",
    **options: Any,
) -> None:
    """List the unlinked pairs of GRAPH that are likeliest to link within the horizon."""
    from nyears.io import write_table

    forecaster = open_model(model, **options)
    found = forecaster.discover(open_graph(graph, reading, forecaster), top, as_of=as_of, nodes=nodes or None)
    write_table(found, out, (graph, model))
