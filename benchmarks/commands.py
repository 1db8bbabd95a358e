"""The command line: start-up, a whole `kvqa ask`, and `kvqa batch` against asking one by one.

python benchmarks/commands.py PHOTOS [--count 500]
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil
from scratch import empty_caches

KVQA = Path(sys.executable).with_name("kvqa")
QUESTIONS = ["What is this used for?", "Where would you find this?", "What time of year is it?", "Who uses this?"]
FIRST = 48


def watch(*arguments, rows=None):
    """Run kvqa. Gives samples of (seconds, peak memory so far in GB, lines in the file `rows`)."""
    started, samples, peak = time.perf_counter(), [], 0
    process = psutil.Popen([KVQA, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss / 1e9)
        time.sleep(0.1 if rows else 0.01)
        samples.append(
            (time.perf_counter() - started, peak, rows.read_bytes().count(b"\n") if rows and rows.exists() else 0)
        )
    if process.returncode:
        raise RuntimeError(f"kvqa {arguments[0]} failed")
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--count", type=int, default=500)
    arguments = parser.parse_args()
    photos = random.Random(4).sample(sorted(arguments.photos.absolute().glob("*.jpg")), arguments.count + 6)
    asked = [{"image": str(photo), "question": QUESTIONS[n % 4]} for n, photo in enumerate(photos[6:])]
    with empty_caches():
        print(f"--help: {statistics.median(watch('--help')[-1][0] for _ in range(5)):.2f} s")
        runs = [watch("ask", photo, QUESTIONS[0])[-1] for photo in photos[:6]][1:]
        print(
            f"ask: {statistics.median(run[0] for run in runs):.2f} s, {max(run[1] for run in runs):.2f} GB", flush=True
        )
    if not asked:
        return
    with empty_caches():
        from kvqa import Answerer

        answerer = Answerer()
        answerer.ask(photos[0], QUESTIONS[0])
        started = time.perf_counter()
        for row in asked[-24:]:
            answerer.ask(row["image"], row["question"])
        single = 24 / (time.perf_counter() - started)
    with empty_caches() as folder:
        (folder / "q.jsonl").write_text("\n".join(map(json.dumps, asked)))
        samples = watch("batch", folder / "q.jsonl", "--out", folder / "a.jsonl", rows=folder / "a.jsonl")
    early, (seconds, memory, rows) = next(sample for sample in samples if sample[2] >= FIRST), samples[-1]
    print(f"one by one, models loaded: {single:.2f} photos/s")
    print(f"batch, start-up included: {rows / seconds:.2f} photos/s, {rows / seconds / single:.2f} times as many")
    print(f"peak memory: {early[1]:.2f} GB after {early[2]} photos, {memory:.2f} GB after {rows}")


if __name__ == "__main__":
    main()
