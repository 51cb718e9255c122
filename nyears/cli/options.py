"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def stacked(*options: Decorator) -> Decorator:
    """One decorator that adds all of `options`, in this order."""

    def add(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return add


as_of_option = click.option(
    "--as-of", metavar="DATE", help="Use events up to this day, included.  [default: the last event]"
)
threads_option = click.option("--threads", type=click.IntRange(min=1), help="CPU threads.  [default: all]")
machine_options = stacked(
    click.option(
        "--device", type=click.Choice(["auto", "cpu", "cuda"]), help="Where to run.  [default: auto]"
    ),
    threads_option,
)
config_options = stacked(
    click.option(
        "--config", metavar="FILE|NAME", help="A TOML file or a bundled config. Options override it."
    ),
    click.option("--seed", type=click.IntRange(min=0), help="Random seed.  [default: 0]"),
)
