"""Options that several commands share."""

from collections import Counter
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


def refuse_repeats(command: click.Command, arguments: list[str], parent: click.Context) -> None:
    """click would silently keep only the last of `--group A --group B`."""
    context = click.Context(command, parent, resilient_parsing=True)
    _, rest, given = command.make_parser(context).parse_args(list(arguments))
    for option, count in Counter(given).items():
        if count > 1 and not option.multiple:
            raise click.UsageError(f"{option.opts[0]} was given {count} times, but takes one value")
    if isinstance(command, click.Group) and rest and (inner := command.get_command(context, rest[0])):
        refuse_repeats(inner, rest[1:], context)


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
