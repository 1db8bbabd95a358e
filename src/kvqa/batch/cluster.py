"""Spreading rows over a Ray cluster with Ray Data. Only the driver writes the answers file."""

import json
import logging
import math
import os
import socket
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

from kvqa.answerer import Answerer
from kvqa.batch.answering import CHUNK, Outcome, answer_rows, chunks
from kvqa.batch.questions import Row
from kvqa.errors import InputError, KvqaError, ModelError

# A worker may die once by chance. Rows that kill two are the cause.
_ATTEMPTS = 2
# So that workers which finish early find more to do.
_CHUNKS_A_WORKER = 4


@dataclass(frozen=True)
class Cluster:
    """`address` is `HOST:PORT`, `auto`, or `local` for an instance that lasts as long as the run."""

    address: str
    cpus: float = 2
    """Cores for each worker."""
    workers: int | None = None
    """By default, as many as the cluster has room for."""
    gpus: float | None = None
    """GPUs for each worker. By default the workers share those that the cluster has, if PyTorch was built for them."""

    def allot(self, resources: Mapping[str, float]) -> tuple[int, float, float]:
        """The number of workers, and each one's cores and GPUs, on a cluster with these resources."""
        cores, cards = resources.get("CPU", 0), resources.get("GPU", 0)
        cpus, gpus = min(self.cpus, cores or self.cpus), self.gpus
        if gpus is None:
            usable = cards and torch.backends.cuda.is_built()
            gpus = 1 / math.ceil((self.workers or 1) / cards) if usable else 0
        if gpus and not cards:
            raise InputError(f"{self.address}: this Ray cluster has no GPU; leave out --ray-gpus")
        room = min(cores // cpus, cards * int(1 / gpus) if gpus else math.inf)
        return self.workers or max(1, int(room)), cpus, gpus

    def answer_rows(
        self, make_answerer: Callable[[], Answerer], questions: Path, rows: Iterable[Row]
    ) -> Generator[Outcome, None, None]:
        """An outcome for each row, in any order. The chunk of a worker that dies is done again."""
        rows = list(rows)
        with redirect_stdout(sys.stderr), _connected(self.address) as ray:
            workers, cpus, gpus = self.allot(ray.cluster_resources())
            workers = min(workers, len(rows))
            size = min(CHUNK, math.ceil(len(rows) / (_CHUNKS_A_WORKER * workers)))
            # As JSON, since Ray Data stores columns, and neither ids nor answers keep to one type.
            items = [{"rows": json.dumps(chunk)} for chunk in chunks(rows, size)]
            del rows
            unfinished = ray.remote(_Unfinished).options(num_cpus=0, max_restarts=-1, max_task_retries=-1).remote()
            dataset = ray.data.from_items(items, override_num_blocks=len(items)).map_batches(
                _Worker,
                fn_constructor_args=(make_answerer, questions, Path.cwd(), cpus, unfinished),
                batch_size=1,  # a chunk; Ray Data gives no GPU without a batch size
                compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
                num_cpus=cpus,
                num_gpus=gpus,
            )
            try:
                for batch in dataset.iter_batches(batch_size=None, prefetch_batches=0):
                    for text in batch["outcomes"]:
                        yield from _decoded(text)
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
                raise ModelError(f"Ray at {self.address} gave up; run again to go on: {cause}") from error


class _Unfinished:
    """Counts attempts that began and never ended. Left to itself, Ray retries a fatal row for ever."""

    def __init__(self) -> None:
        self._attempts: Counter[tuple[int, int]] = Counter()

    def begin(self, span: tuple[int, int]) -> int:
        self._attempts[span] += 1
        return self._attempts[span]

    def end(self, span: tuple[int, int]) -> None:
        self._attempts.pop(span, None)


class _Worker:
    """Keeps its models from chunk to chunk."""

    def __init__(
        self, make_answerer: Callable[[], Answerer], questions: Path, folder: Path, cpus: float, unfinished: Any
    ) -> None:
        os.environ["OMP_NUM_THREADS"] = str(math.ceil(cpus))
        self._make_answerer = make_answerer
        self._answerer: Answerer | None = None
        self._questions = questions
        self._folder = folder
        self._unfinished = unfinished

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        return {"outcomes": [self._answer(text) for text in batch["rows"]]}

    def _answer(self, text: str) -> str:
        try:
            os.chdir(self._folder)  # paths in the settings and the rows are relative to the driver's folder
            return json.dumps(self._outcomes(list(map(_row, json.loads(text)))))
        except (KvqaError, OSError) as error:
            return json.dumps(str(error))

    def _outcomes(self, rows: list[Row]) -> list[Outcome]:
        """Rows that keep killing their worker are taken singly, and the guilty one fails."""
        import ray

        span = (rows[0].number, len(rows))
        if ray.get(self._unfinished.begin.remote(span)) <= _ATTEMPTS:
            self._answerer = self._answerer or self._make_answerer()
            outcomes = list(answer_rows(self._answerer, self._questions, rows))
            ray.get(self._unfinished.end.remote(span))
            return outcomes
        if len(rows) > 1:
            return [outcome for row in rows for outcome in self._outcomes([row])]
        error = f"{self._questions}: row {rows[0].number}: its Ray worker died each time, perhaps for lack of memory"
        return [Outcome(rows[0], {"error": error}, breakdown=True)]


def _row(values: list[Any]) -> Row:
    row = Row(*values)
    return row._replace(choices=tuple(row.choices))


def _decoded(text: str) -> list[Outcome]:
    if isinstance(outcomes := json.loads(text), str):
        raise ModelError(f"a Ray worker cannot go on: {outcomes}")
    return [Outcome(_row(row), fields, breakdown) for row, fields, breakdown in outcomes]


def _check_reachable(address: str) -> None:
    """Ray itself would keep trying a wrong address for minutes."""
    host, _, port = address.rpartition(":")
    if "://" in address or not (host and port.isdecimal() and int(port) < 65536):
        raise InputError(f"{address}: give Ray's address as HOST:PORT, auto or local, and run on a node of the cluster")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{address}: no Ray cluster answers there: {error}") from error


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    if address not in ("local", "auto"):
        _check_reachable(address)
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # else Ray warns at each start about Ray Data's own actors
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        # Despite its name, this keeps Ray on loopback on every system. Ray reads it on import.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    try:
        import ray
        import ray.data
    except ImportError as error:
        raise InputError('--ray needs the ray extra: pip install ".[ray]" in the project\'s folder') from error

    options: dict[str, Any] = {"include_dashboard": False} if address == "local" else {}
    # Ray starts its dashboard process even with the dashboard and the statistics off, and all that the process then
    # does is ask the cloud providers' metadata services where it is running. No setting prevents that.
    # The name is private, so pyproject.toml allows only the versions of Ray that were tested.
    if not hasattr(import_module("ray._private.node").Node, "start_api_server"):
        raise InputError(
            f'kvqa does not work with Ray {ray.__version__}: pip install ".[ray]" in the project\'s folder'
        )
    with patch("ray._private.node.Node.start_api_server"):
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"{address}: cannot join this Ray cluster: {str(error).splitlines()[0]}") from error
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    ray.data.DataContext.get_current().enable_progress_bars = False
    try:
        yield ray
    finally:
        ray.shutdown()
