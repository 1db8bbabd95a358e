"""The command line: start-up, a whole `kvqa ask`, and `kvqa batch` against asking one by one.

python benchmarks/commands.py DATA [--count 515]

The questions are those of OK-VQA val that have a photo.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil
from scratch import empty_caches

from kvqa.datasets import open_benchmark

KVQA = Path(sys.executable).with_name("kvqa")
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
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=515)
    arguments = parser.parse_args()
    questions = open_benchmark("okvqa", arguments.data / "okvqa").questions("val", arguments.data.absolute() / "coco")
    shown = [{"image": str(each.photo), "question": each.text} for each in questions if each.photo]
    asked = shown[: arguments.count]
    with empty_caches():
        print(f"--help: {statistics.median(watch('--help')[-1][0] for _ in range(5)):.2f} s")
        runs = [watch("ask", *row.values())[-1] for row in shown[:6]][1:]
        print(
            f"ask: {statistics.median(run[0] for run in runs):.2f} s, {max(run[1] for run in runs):.2f} GB", flush=True
        )
    if not asked:
        return
    with empty_caches():
        from kvqa import Answerer

        answerer = Answerer()
        answerer.ask(*shown[-1].values())
        started = time.perf_counter()
        for row in asked[:FIRST]:
            answerer.ask(*row.values())
        single = FIRST / (time.perf_counter() - started)
    with empty_caches() as folder:
        (folder / "q.jsonl").write_text("\n".join(map(json.dumps, asked)))
        samples = watch("batch", folder / "q.jsonl", "--out", folder / "a.jsonl", rows=folder / "a.jsonl")
    early, (seconds, memory, rows) = next(sample for sample in samples if sample[2] >= FIRST), samples[-1]
    print(f"the first {FIRST}, one by one with models loaded: {single:.2f} photos/s")
    print(f"the same in a batch, start-up included: {early[2] / early[0]:.2f} photos/s")
    print(f"the whole batch: {rows / seconds:.2f} photos/s")
    print(f"peak memory: {early[1]:.2f} GB after {early[2]} photos, {memory:.2f} GB after {rows}")


if __name__ == "__main__":
    main()
