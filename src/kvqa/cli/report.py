"""`kvqa report`."""

import json
from pathlib import Path

import click

from kvqa.cli.data_options import FOLDER
from kvqa.home import atomic, check_output


@click.command()
@click.argument("run", type=FOLDER)
@click.argument("other", type=FOLDER, required=False)
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a page of RUN's errors.")
@click.option(
    "--max-errors", type=click.IntRange(min=0), default=300, show_default=True, help="How many errors the page shows."
)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def report(run: Path, other: Path | None, html: Path | None, max_errors: int, as_json: bool) -> None:
    """Report on RUN, a folder that `kvqa eval` wrote, and compare it with OTHER question by question."""
    from kvqa.evaluation.folder import read_run
    from kvqa.evaluation.page import render_errors
    from kvqa.evaluation.summary import compare, summarise
    from kvqa.evaluation.wording import comparison_text, summary_text

    results = read_run(run)
    summary = summarise(results)
    text = summary_text(summary)
    if baseline := other and read_run(other):
        summary["comparison"] = compare(results, baseline)
        text += "\n\n" + comparison_text(summary["comparison"])
    if html:
        check_output(html, results.files(), baseline.files() if baseline else ())
        with atomic(html) as scratch:
            scratch.write_text(render_errors(results, summary, max_errors), encoding="utf-8", errors="replace")
    click.echo(json.dumps(summary) if as_json else text)
