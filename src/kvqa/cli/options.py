"""The options that `ask`, `batch`, `eval` and `serve` share: the arguments of `Answerer`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

knowledge_option = click.option(
    "--knowledge",
    multiple=True,
    default=["starter"],
    metavar="NAME_OR_FILE",
    help="A store or a table. Repeatable; replaces the built-in starter, which can be named too.",
)
model_option = click.option(
    "--model", metavar="NAME_OR_URL", help="A transformers model, or an OpenAI-compatible server."
)
_OPTIONS = [
    knowledge_option,
    click.option(
        "--reasoner",
        default="mail",
        metavar="NAME_OR_DIR",
        help="mail, nsm, xnm, a checkpoint, or none for the vision model alone.",
    ),
    click.option("--proposals/--no-proposals", default=True, help="Let the vision model's answers join the graph."),
    model_option,
    click.option("--text-model", metavar="NAME_OR_URL", help="With a server: another model to write the triples."),
    click.option("--always-answer", is_flag=True, help="Guess where an everyday question would be declined."),
]


def answerer_options(command: Command) -> Command:
    """Add the options, which the command takes as `**settings` and hands on as `Answerer(**settings)`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
