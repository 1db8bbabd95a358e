"""`kvqa batch`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from kvqa.cli.options import answerer_options


@click.command()
@click.argument("questions", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The answers, as JSON Lines.")
@click.option("--overwrite", is_flag=True, help="Discard what --out holds, instead of going on from it.")
@click.option("--ray", "address", metavar="ADDRESS", help="Run on Ray: HOST:PORT, auto, or local.")
@click.option("--ray-cpus", type=click.FloatRange(min=0.01), default=2, show_default=True, help="Cores a Ray worker.")
@click.option("--ray-gpus", type=click.FloatRange(0, 1), help="GPUs a Ray worker. By default they share the cluster's.")
@click.option("--ray-workers", type=click.IntRange(min=1), help="By default, as many as the cluster has room for.")
@answerer_options
def batch(
    questions: Path,
    out: Path,
    overwrite: bool,
    address: str | None,
    ray_cpus: float,
    ray_gpus: float | None,
    ray_workers: int | None,
    **settings: Any,
) -> None:
    """Answer a file of questions; run it again to resume.

    QUESTIONS is JSON Lines or CSV with image, question, and optionally id, choices and about. Photos' paths are
    relative to that file. The exit status is 1 if any row failed.
    """
    from kvqa.answerer import Answerer
    from kvqa.batch.cluster import Cluster
    from kvqa.batch.run import run_batch

    cluster = Cluster(address, ray_cpus, ray_workers, ray_gpus) if address else None
    done = run_batch(questions, out, partial(Answerer, **settings), overwrite=overwrite, cluster=cluster)
    kept = f", {done.kept:,} kept from an earlier run" if done.kept else ""
    click.echo(f"{out}: {done.answered:,} answered{kept}, {done.failed:,} failed", err=True)
    if done.failed:
        raise SystemExit(1)
