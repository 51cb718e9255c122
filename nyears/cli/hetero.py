"""`nyears hetero`: complete outfits, baskets and teams."""

from typing import Any

import click

from nyears.cli.options import config_options, machine_options, stacked

embeddings_option = click.option(
    "--embeddings",
    metavar="FILE",
    help="The products' text embeddings: product_id or product_node_id, then one column a dimension.",
)
model_options = stacked(
    click.option("--model", "model_folder", metavar="MODEL", required=True, help="A trained model."),
    click.option("--out", metavar="FILE", help="CSV, or Parquet or Excel by extension.  [default: stdout]"),
    embeddings_option,
    machine_options,
)


@click.group(epilog="Example: nyears hetero train data/outfits --out outfit-model")
def hetero() -> None:
    """Complete outfits, baskets and teams with a heterogeneous GNN.

    A FOLDER holds products (product_id, product_category, product_text) and outfits (outfit_id, products),
    as Parquet or CSV files of those names.
    """


@hetero.command(epilog="Example: nyears hetero train data/outfits --out outfit-model")
@click.argument("folder")
@click.option("--out", metavar="MODEL", required=True, help="The folder to save the model in.")
@embeddings_option
@click.option(
    "--text-model",
    metavar="NAME|FOLDER",
    help="A sentence-transformers model to embed the text with.  "
    "[default: FOLDER's embeddings file if it has one, else all-MiniLM-L6-v2]",
)
@click.option("--epochs", type=click.IntRange(min=1), help="Passes over the groups.  [default: by size]")
@config_options
@machine_options
def train(
    folder: str, out: str, embeddings: str | None, epochs: int | None, config: str | None, **settings: Any
) -> None:
    """Learn which products go together, and compare the result with simple baselines."""
    from nyears.common.model_folder import check_model_output

    if embeddings and settings["text_model"]:
        raise click.UsageError("give --embeddings or --text-model, not both")
    check_model_output(out, "hetero")

    from nyears.common.progress import note
    from nyears.hetero import GOES_WITH, HeteroModel
    from nyears.hetero.evaluation import format_figures

    model = HeteroModel(config, training={"epochs": epochs}, **settings)
    model.fit(model.read(folder, embeddings=embeddings)).save(out)
    click.echo(format_figures(model.validation[GOES_WITH]))
    note(f"saved the model in {out}")


@hetero.command(
    epilog="Example: nyears hetero complete data/outfits data/outfits/queries.csv --model outfit-model"
)
@click.argument("folder")
@click.argument("queries")
@click.option(
    "--top", type=click.IntRange(min=1), help="Give this many products a query, with rank and score."
)
@click.option("--search", is_flag=True, help="Search all products, even if the queries have candidates.")
@click.option("--category", metavar="NAME", help="Choose only products of this category.")
@click.option("--popular", is_flag=True, help="Let a candidate's popularity count, as a search does.")
@model_options
def complete(
    folder: str,
    queries: str,
    top: int | None,
    search: bool,
    category: str | None,
    popular: bool,
    **options: Any,
) -> None:
    """Find the product that each incomplete group is missing.

    QUERIES has outfit_id, incomplete_outfit and, unless the whole catalogue is to be searched, candidates.
    """
    from nyears.io import write_table

    model, data = _open(folder, queries, **options)
    predictions = model.complete(data, queries, top=top, search=search, category=category, popular=popular)
    write_table(predictions, options["out"])


@hetero.command(
    epilog="Example: nyears hetero score data/outfits data/outfits/pairs.csv --model outfit-model"
)
@click.argument("folder")
@click.argument("pairs")
@click.option("--source", metavar="COLUMN", help="The column of one product, by name or position from 1.")
@click.option("--target", metavar="COLUMN", help="The column of the other.")
@model_options
def score(folder: str, pairs: str, source: str | None, target: str | None, **options: Any) -> None:
    """Add a score to each pair of products: the log odds that they go together, against a random pair."""
    from nyears.io import ReadOptions, table_writer

    model, data = _open(folder, pairs, **options)
    with table_writer(options["out"]) as writer:
        for table in model.score_batches(data, pairs, options=ReadOptions(source=source, target=target)):
            writer.write(table)


def _open(
    folder: str, table: str, model_folder: str, out: str | None, embeddings: str | None, **machine: Any
) -> tuple[Any, Any]:
    """The model and the folder's graph, once it is clear that `out` would replace none of their files."""
    from pathlib import Path

    from nyears.common.atomic import check_output
    from nyears.hetero import HeteroModel
    from nyears.hetero.builder import folder_files
    from nyears.hetero.graph import PRODUCT

    model = HeteroModel.load(model_folder, **machine)
    data = model.read(folder, embeddings=embeddings)
    if out is not None:
        embedded = Path(folder) / data[PRODUCT].get("embeddings_file", "")
        check_output(out, [table, model_folder, embedded, *folder_files(folder).values()])
    return model, data
