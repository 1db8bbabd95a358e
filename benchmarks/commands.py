"""The command line: start-up, a whole `kvqa ask`, and `kvqa batch` against asking one by one.

python benchmarks/commands.py DATA [--count 500] [--asks 5]

The batch asks OK-VQA val's questions that have a photo, which are mixed: about a quarter are about writing.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from scratch import empty_caches, timed
from table_sets import SETS

from kvqa.datasets import open_benchmark

KVQA = Path(sys.executable).with_name("kvqa")
FIRST = 48


def watch(*arguments, rows=None):
    """Run kvqa. Gives samples of (seconds, peak memory so far in GB, lines in the file `rows`)."""
    started, samples, peak = time.perf_counter(), [], 0
    process = psutil.Popen([KVQA, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss / 1e9)
        time.sleep(0.1 if rows else 0.02)
        lines = rows.read_bytes().count(b"\n") if rows and rows.exists() else 0
        samples.append((time.perf_counter() - started, peak, lines))
    if process.returncode:
        raise RuntimeError(f"kvqa {arguments[0]} failed")
    return samples


def whole_asks(title, commands):
    """The first fills the caches that do not depend on the photo."""
    seconds, memory, _ = zip(*[watch("ask", *command)[-1] for command in commands][1:], strict=True)
    print(f"{title}: median {statistics.median(seconds):.2f} s, at most {max(seconds):.2f} s and {max(memory):.2f} GB")


def one_by_one(rows):
    from kvqa import Answerer

    answerer = Answerer()
    for row in rows[-3:]:
        answerer.ask(*row.values())
    return FIRST / sum(timed(answerer.ask, *row.values()) for row in rows[:FIRST])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--asks", type=int, default=5)
    parser.add_argument("--home", type=Path, help="an empty folder in which the batch leaves its caches")
    arguments = parser.parse_args()
    data, asks = arguments.data.absolute(), arguments.asks + 1
    questions = open_benchmark("okvqa", data / "okvqa").questions("val", data / "coco")
    shown = [{"image": str(each.photo), "question": each.text} for each in questions if each.photo]
    cases = list({case.photo: case for case in SETS["new-workplaces"](data) if case.kind != "look"}.values())[:asks]
    if arguments.asks:
        with empty_caches():
            print(f"--help: {statistics.median(watch('--help')[-1][0] for _ in range(5)):.2f} s")
            whole_asks("ask", [row.values() for row in shown[-asks:]])
            whole_asks(
                "ask with tables", [[c.photo, c.question, *(f"--knowledge={k}" for k in c.knowledge)] for c in cases]
            )
    if not arguments.count:
        return
    with empty_caches():
        single = one_by_one(shown)
    with empty_caches(arguments.home) as folder:
        watch("ask", *shown[-1].values())
        (folder / "q.jsonl").write_text("\n".join(map(json.dumps, shown[: arguments.count])))
        samples = watch("batch", folder / "q.jsonl", "--out", folder / "a.jsonl", rows=folder / "a.jsonl")
    early, (seconds, memory, rows) = next(sample for sample in samples if sample[2] >= FIRST), samples[-1]
    print(f"the first {FIRST}, one by one with models loaded: {single:.2f} photos/s")
    print(f"the same in a batch, start-up included: {early[2] / early[0]:.2f} photos/s")
    print(f"all of it, start-up included: {rows / seconds:.2f} photos/s, {rows / seconds / single:.2f} times as many")
    print(f"peak memory: {early[1]:.2f} GB after {early[2]} photos, {memory:.2f} GB after {rows}")


if __name__ == "__main__":
    main()
