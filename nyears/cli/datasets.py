from pathlib import Path

import click


@click.group(invoke_without_command=True, epilog="Example: nyears datasets download bitcoin-otc")
@click.pass_context
def datasets(context: click.Context) -> None:
    """List and download public graphs. Their names work wherever a GRAPH does."""
    if context.invoked_subcommand is None:
        context.invoke(list_datasets)


@datasets.command("list", epilog="Example: nyears datasets list")
def list_datasets() -> None:
    """Show each graph with its credit and terms."""
    from nyears.io.datasets import all_datasets

    for dataset in all_datasets():
        state = " (downloaded)" if all(path.is_file() for path in dataset.paths) else ""
        click.echo(f"{dataset.name}{state}\n  A link: {dataset.link}")
        click.echo(f"  Credit: {dataset.credit}\n  Terms:  {dataset.terms}")


@datasets.command(epilog="Example: nyears datasets download nber-coauthors --out nber.csv")
@click.argument("name")
@click.option(
    "--from",
    "copies",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Take the publisher's files from here, with no network.",
)
@click.option("--out", metavar="FILE", help="Also write the links as one table: CSV, Parquet or Excel.")
def download(name: str, copies: Path | None, out: str | None) -> None:
    """Put the graph NAME in the cache, and print where its files are."""
    from nyears.io.datasets import fetch, named_dataset, show_terms

    dataset = named_dataset(name)
    paths = fetch(dataset, copies)
    if out is None:
        show_terms(dataset)
    else:
        from nyears.io import read_edges, write_table

        write_table(read_edges(dataset, need_time=dataset.dated).to_table(), out, inputs=paths)
    click.echo("\n".join(map(str, paths)))
