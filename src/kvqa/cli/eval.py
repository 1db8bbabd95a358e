"""`kvqa eval`."""

import json
from pathlib import Path
from typing import Any

import click

from kvqa.cli.data_options import data_options
from kvqa.cli.options import answerer_options
from kvqa.models.addresses import without_secrets


@click.command()
@click.argument("benchmark")
@data_options
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="The run's folder; a rerun resumes."
)
@click.option("--split", help="By default the one that results are reported on: val, or test0 for FVQA.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Ask a random sample of this many questions.")
@click.option("--seed", default=0, show_default=True, help="Picks the sample.")
@click.option("--choices", is_flag=True, help="Answer as multiple choice.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@answerer_options
def eval(
    benchmark: str,
    data: Path | None,
    images: Path | None,
    scenes: tuple[Path, ...],
    out: Path,
    split: str | None,
    limit: int | None,
    seed: int,
    choices: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Answer and score BENCHMARK: okvqa, aokvqa, fvqa or a questions file."""
    from kvqa.answerer import Answerer
    from kvqa.datasets.registry import published
    from kvqa.evaluation.running import Task, evaluate
    from kvqa.evaluation.wording import summary_text

    task = Task(benchmark, data, images, scenes, split, limit, seed, choices)
    settings["always_answer"] |= bool(published(benchmark))  # their scores have no place for a refusal
    models = {name: settings[name] and without_secrets(settings[name]) for name in ("model", "text_model")}
    summary = evaluate(Answerer(**settings), task, out, settings | models)
    click.echo(json.dumps(summary) if as_json else summary_text(summary))
