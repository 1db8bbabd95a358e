"""`kvqa serve`."""

from typing import Any

import click

from kvqa.cli.options import answerer_options


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback requires a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one.")
@click.option("--token", envvar="KVQA_TOKEN", show_envvar=True, help="Made up and shown if one is needed and not set.")
@click.option("--queue", type=click.IntRange(min=1), default=16, show_default=True, help="Questions held at once.")
@answerer_options
def serve(host: str, port: int, token: str | None, queue: int, **settings: Any) -> None:
    """Serve the web page and the HTTP API."""
    from kvqa.answerer import Answerer
    from kvqa.server.listening import serve as listen

    knowledge, reasoner = settings["knowledge"], settings["reasoner"]
    listen(lambda: Answerer(**settings), knowledge, reasoner, host=host, port=port, token=token, queue=queue)
