"""What serving costs, and how it bears load. It starts `kvqa serve` on loopback, in a home of its own.

    python benchmarks/serving.py overhead PHOTOS [--questions 20]
    python benchmarks/serving.py soak PHOTOS [--clients 32] [--seconds 120]

PHOTOS is a folder of JPEG files. The figures go to standard output as JSON; the exit status is 1 if a bound is missed.
"""

import argparse
import gc
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psutil
from scratch import empty_caches

from kvqa.answerer import Answerer

QUESTIONS = ("What is this used for?", "Where might this be?", "What is the main thing here made of?")
MOST_OVERHEAD, SLOWEST_HEALTH_MS, MOST_GROWTH = 0.10, 100, 0.05


@contextmanager
def server(reasoner: str) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-c", "from kvqa.cli.main import main; main()", "serve", "--port", "0"]
    environment = os.environ | {"KVQA_TOKEN": ""}
    process = subprocess.Popen([*command, "--reasoner", reasoner], stderr=subprocess.PIPE, text=True, env=environment)
    try:
        for line in process.stderr:
            if line.startswith("Serving on "):
                threading.Thread(target=shutil.copyfileobj, args=(process.stderr, sys.stderr), daemon=True).start()
                yield line.split()[-1], psutil.Process(process.pid)
                return
            sys.stderr.write(line)
        raise SystemExit("kvqa serve did not start")
    finally:
        process.kill()
        process.wait()


def client_of(url: str) -> httpx.Client:
    return httpx.Client(base_url=url, timeout=600, trust_env=False, verify=False)  # plain HTTP: load no certificates


def post(client: httpx.Client, photo: Path, question: str) -> httpx.Response:
    return client.post("v1/ask", files={"image": (photo.name, photo.read_bytes())}, data={"question": question})


def overhead(photos: list[Path], options: argparse.Namespace, new_home) -> tuple[dict, bool]:
    """Each side has its own cache. They take turns going first, so that drift in the machine's speed cancels."""
    new_home()
    with server(options.reasoner) as (url, _), client_of(url) as client:
        new_home()
        answerer = Answerer(reasoner=options.reasoner)
        answerer.warm_up()
        sides = {"library": answerer.ask, "http": lambda *request: post(client, *request).raise_for_status().json()}
        seconds = {kind: {side: [] for side in sides} for kind in ("new photo", "same photo again")}
        for number, photo in enumerate(photos[: options.questions + 1]):
            for kind, question in zip(seconds, QUESTIONS, strict=False):
                for side in sorted(sides, reverse=number % 2 == 1):
                    time.sleep(0.2)  # the other side's threads spin for a moment after their work
                    start = time.perf_counter()
                    sides[side](photo, question)
                    seconds[kind][side].append(time.perf_counter() - start)
    figures = {}
    for kind, times in seconds.items():
        library, http = times["library"][1:], times["http"][1:]  # the first photo warms up
        figures[kind] = {
            "questions": len(library),
            "library_ms": round(1000 * statistics.mean(library), 1),
            "http_ms": round(1000 * statistics.mean(http), 1),
            "overhead": round(sum(http) / sum(library) - 1, 4),
        }
    return figures, all(each["overhead"] <= MOST_OVERHEAD for each in figures.values())


def soak(photos: list[Path], options: argparse.Namespace, new_home) -> tuple[dict, bool]:
    """Each client has its own photo, and its answers must be those that the idle server gave.

    Meanwhile one more client keeps changing a store, and must always be answered from its latest version.
    """
    new_home()
    with server(options.reasoner) as (url, process), client_of(url) as monitor:
        own = [(photos[n % len(photos)], QUESTIONS[n // len(photos) % len(QUESTIONS)]) for n in range(options.clients)]
        expected = [gist(post(monitor, *request).raise_for_status().json()) for request in own]
        change_store(monitor, photos[0], 0)  # loads the models that a table needs
        gc.freeze()  # or this process's own pauses would count against the server
        end = time.monotonic() + options.seconds
        health, memory = [], []
        with ThreadPoolExecutor(options.clients + 1) as pool:
            changing = pool.submit(keep_changing, url, photos[0], end)
            clients = [pool.submit(keep_asking, url, *pair, end) for pair in zip(own, expected, strict=True)]
            while time.monotonic() < end:
                health.append(1000 * monitor.get("healthz").raise_for_status().elapsed.total_seconds())
                memory.append(process.memory_info().rss / 1e6)
                time.sleep(0.1)
        replies = sum((client.result() for client in clients), Counter())
    quarter = len(memory) // 4
    early, late = statistics.median(memory[:quarter]), statistics.median(memory[-quarter:])
    figures = {
        "clients": options.clients,
        "seconds": options.seconds,
        "replies": dict(replies),
        "store_changes": dict(changes := changing.result()),
        "health_ms": {
            "probes": len(health),
            "median": round(statistics.median(health), 1),
            "max": round(max(health), 1),
        },
        "memory_mb": {"first quarter": round(early), "last quarter": round(late)},
    }
    clean = replies["right"] > 0 and set(replies) <= {"right", "refused"} and set(changes) == {"right"}
    return figures, clean and max(health) <= SLOWEST_HEALTH_MS and late <= early * (1 + MOST_GROWTH)


def keep_asking(url: str, request: tuple[Path, str], expected: tuple, end: float) -> Counter:
    """Impatient: after a refusal it comes back within a second, whatever Retry-After says."""
    replies = Counter()
    with client_of(url) as client:
        while time.monotonic() < end:
            try:
                reply = post(client, *request)
            except httpx.TransportError as error:
                replies[type(error).__name__] += 1
            else:
                if reply.is_success:
                    replies["right" if gist(reply.json()) == expected else "wrong"] += 1
                    continue
                clean = reply.status_code == 429 and "Retry-After" in reply.headers and "error" in reply.json()
                replies["refused" if clean else f"HTTP {reply.status_code}"] += 1
            time.sleep(random.uniform(0.2, 1))
    return replies


def keep_changing(url: str, photo: Path, end: float) -> Counter:
    changes = Counter()
    with client_of(url) as client:
        while time.monotonic() < end:
            changes["right" if change_store(client, photo, changes.total() + 1) else "wrong"] += 1
    return changes


def change_store(client: httpx.Client, photo: Path, version: int) -> bool:
    """Save a new version of a table, teach a photo, ask, and forget the photo. Says whether the answer was right."""
    table = f"name,price\nFern Lamp,{100 + version} EUR\nOak Stool,45 EUR\n"
    upload = client.post("v1/uploads", files={"table": ("stock.csv", table)}).raise_for_status().json()["id"]
    client.post("v1/stores/files", data={"store": "shop", "upload": upload}).raise_for_status()
    client.delete("v1/uploads", params={"upload": upload}).raise_for_status()
    thing, image = {"store": "shop", "thing": "Fern Lamp"}, {"image": (photo.name, photo.read_bytes())}
    taught = client.post("v1/stores/photos", data=thing, files=image).raise_for_status().json()["id"]
    question = {"question": "What is the price of the Fern Lamp?", "knowledge": "shop"}
    while (reply := client.post("v1/ask", data=question, files=image)).status_code == 429:
        time.sleep(0.05)
    client.delete("v1/stores/photos", params=thing | {"photo": taught}).raise_for_status()
    return reply.raise_for_status().json()["answer"] == f"{100 + version} EUR"


def gist(answer: dict) -> tuple:
    return answer["question"], answer["answer"], answer["scene"], answer["evidence"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["overhead", "soak"])
    parser.add_argument("photos", type=Path)
    parser.add_argument("--reasoner", default="mail")
    parser.add_argument("--questions", type=int, default=20)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=120)
    options = parser.parse_args()
    if len(photos := sorted(options.photos.glob("*.jpg"))) < 2:
        parser.error(f"{options.photos} holds fewer than two .jpg files")
    with ExitStack() as homes:
        measure = {"overhead": overhead, "soak": soak}[options.measure]
        figures, within_bounds = measure(photos, options, lambda: homes.enter_context(empty_caches()))
    print(json.dumps(figures | {"within_bounds": within_bounds}, indent=2))
    sys.exit(not within_bounds)


if __name__ == "__main__":
    main()
