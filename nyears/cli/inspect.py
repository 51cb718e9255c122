import json
from typing import TYPE_CHECKING

import click

from nyears.cli.options import as_of_option
from nyears.cli.reading import read_options

if TYPE_CHECKING:
    from nyears.io import ReadOptions


@click.command(epilog="Example: nyears inspect papers.csv --group keywords --split ';' --time year")
@click.argument("graph")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every row that was left out.")
@click.option("--all-rows", is_flag=True, help="List every row left out, not ten for each reason.")
@as_of_option
@read_options
def inspect(graph: str, as_json: bool, all_rows: bool, as_of: str | None, reading: "ReadOptions") -> None:
    """Show what was read from GRAPH, and how."""
    from nyears.io.inspection import describe, inspect_graph

    facts = inspect_graph(graph, reading, as_of)
    click.echo(json.dumps(facts) if as_json else "\n".join(describe(facts, all_rows)))
