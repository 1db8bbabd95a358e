"""`kvqa ask`."""

import csv
import gc
import json
from pathlib import Path
from typing import Any

import click

from kvqa.cli.options import answerer_options
from kvqa.home import atomic, check_output


@click.command()
@click.argument("photo", type=click.Path(path_type=Path))
@click.argument("question")
@click.option("--choices", metavar="A,B,…", default="", help='Answer with one of these. Quote a comma: "1,000",10.')
@click.option("--about", metavar="NAME", help="The thing is this one of yours, whatever the photo shows.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Also draw the reasoning in this file.")
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
@answerer_options
def ask(
    photo: Path, question: str, choices: str, about: str | None, html: Path | None, as_json: bool, **settings: Any
) -> None:
    """Answer QUESTION about PHOTO."""
    from kvqa.perception.photos import load_photo

    loaded = load_photo(photo)

    # One question makes little garbage, and looking for it among PyTorch's objects takes a second of the run.
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    click.get_current_context().call_on_close(gc.freeze)
    if (
        settings["knowledge"] == ("starter",)
        and settings["reasoner"] != "none"
        and settings["proposals"]
        and not settings["model"]
    ):
        from kvqa.models.language import language_model

        # It takes longest to load, and importing the rest leaves a core idle.
        click.get_current_context().with_resource(language_model().loading())
    from kvqa.answerer import Answerer

    listed = [choice for row in csv.reader(choices.splitlines(), skipinitialspace=True) for choice in row]
    answerer = Answerer(**settings)
    if html:
        check_output(html, [photo], answerer.files())
    answer = answerer.ask(loaded, question, listed, about)
    click.echo(json.dumps(answer.to_dict()) if as_json else str(answer))
    if html:
        from kvqa.rendering.drawing import render_page

        with atomic(html) as scratch:
            scratch.write_text(render_page(answer, loaded.image, answerer.knowledge.catalogue), encoding="utf-8")
