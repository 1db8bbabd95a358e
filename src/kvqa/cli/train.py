"""`kvqa train`."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from kvqa.cli.data_options import data_options
from kvqa.cli.options import knowledge_option, model_option
from kvqa.models.addresses import without_secrets
from kvqa.reasoning.registry import REASONERS


def _settings(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    settings = {}
    for name, _, value in (pair.partition("=") for pair in pairs):
        try:
            settings[name] = json.loads(value)
        except ValueError:
            settings[name] = value
    return settings


@click.command()
@click.argument("benchmark")
@data_options
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="A rerun resumes.")
@click.option("--split", help="By default train, or train0 for FVQA.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Train on a random sample of this many.")
@knowledge_option
@model_option
@click.option("--reasoner", type=click.Choice(list(REASONERS)), default="mail", show_default=True)
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", callback=_settings, help="Like layers=4.")
@click.option("--prior/--no-prior", default=True, help="Learn which answers are likely, and add them to the graph.")
@click.option("--as-published", is_flag=True, help="The papers' own setting: no prior, direct score or added features.")
@click.option("--start-from", metavar="NAME_OR_DIR", help="Fine-tune these weights: best for a few questions.")
@click.option("--encoder", metavar="NAME", help="The text encoder; the paper's is FacebookAI/roberta-large.")
@click.option("--generated", type=click.IntRange(min=0), metavar="N", help="Add N generated pairs of negations.")
@click.option("--calibrate", is_flag=True, help="Fit the trust in the vision model on a quarter of the photos.")
@click.option("--epochs", type=click.IntRange(min=1))
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
def train(out: Path, **plan: Any) -> None:
    """Train a reasoner on BENCHMARK: okvqa, aokvqa, fvqa or a questions file."""
    from kvqa.training import running

    given = {name: value for name, value in plan.items() if value is not None}
    running.train(running.Plan(**given), out, shlex.join(["kvqa", *map(without_secrets, sys.argv[1:])]))
    click.echo(f"Saved; use it with --reasoner {shlex.quote(str(out))}")
