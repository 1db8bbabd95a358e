"""The options that `eval` and `train` share: where a benchmark's questions and photos are."""

from pathlib import Path

import click

from kvqa.cli.options import Command

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

data_option = click.option("--data", type=FOLDER, help="The benchmark's files, as its authors publish them.")
_images_option = click.option("--images", type=FOLDER, help="The photos; folders inside it are searched too.")
_scenes_option = click.option(
    "--scenes", type=FILE, multiple=True, help="Recorded scenes that stand in for the photos. Repeatable."
)


def data_options(command: Command) -> Command:
    """Add `data: Path | None`, `images: Path | None` and `scenes: tuple[Path, ...]`."""
    return data_option(_images_option(_scenes_option(command)))
