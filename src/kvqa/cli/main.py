"""The `kvqa` command. Subcommands import their heavy parts when they run, so that `--help` is quick."""

from typing import Any

import click

from kvqa.cli.ask import ask
from kvqa.cli.batch import batch
from kvqa.cli.eval import eval
from kvqa.cli.knowledge import knowledge
from kvqa.cli.report import report
from kvqa.cli.score import score
from kvqa.cli.serve import serve
from kvqa.cli.streams import allow_any_text, showing_messages
from kvqa.cli.train import train
from kvqa.errors import KvqaError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        allow_any_text()
        try:
            with showing_messages():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (KvqaError, OSError) as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from error


@click.group(cls=_Commands)
@click.version_option(package_name="kvqa")
def main() -> None:
    """Answer questions about photos, with the facts behind each answer."""


for command in (ask, batch, knowledge, train, eval, score, report, serve):
    main.add_command(command)
