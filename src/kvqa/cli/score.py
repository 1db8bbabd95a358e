"""`kvqa score`."""

import json
from pathlib import Path

import click

from kvqa.cli.data_options import FILE, data_option


@click.command()
@click.argument("benchmark")
@click.option("--predictions", type=FILE, required=True, help="In the benchmark's submission format.")
@click.option("--annotations", type=FILE, help="The benchmark's file of labels. Or name its folder with --data.")
@data_option
@click.option("--split", help="The split that the predictions cover.")
@click.option("--partial", is_flag=True, help="Score only the questions that have a prediction.")
@click.option("--natural", is_flag=True, help="Stem (OK-VQA) or lower-case (A-OKVQA) the answers first.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def score(
    benchmark: str,
    predictions: Path,
    annotations: Path | None,
    data: Path | None,
    split: str | None,
    partial: bool,
    natural: bool,
    as_json: bool,
) -> None:
    """Score anyone's predictions on BENCHMARK: okvqa, aokvqa, fvqa or a questions file."""
    from kvqa.datasets import Submission, open_benchmark

    opened = open_benchmark(benchmark, data or (annotations.parent if annotations else None))
    figures = opened.grade(Submission(predictions, annotations, split, partial, natural))
    if as_json:
        click.echo(json.dumps(figures))
        return
    by_kind = figures.pop("by_kind", {})
    rows = {name.replace("_", " "): value for name, value in figures.items()}
    rows |= {f"  {kind}": value for kind, value in by_kind.items()}
    for name, value in rows.items():
        shown = f"{value:.2f}" if isinstance(value, float) else "-" if value is None else str(value)
        click.echo(f"{name:<{max(map(len, rows))}}  {shown:>6}")
