"""The peak memory of one process that is asked every kind of question, so that every model is loaded.

    python benchmarks/memory.py DATA [--first-run] [--reverse]

With --first-run the models are converted on the way, as after installing.
"""

import argparse
import os
import resource
import tempfile
from pathlib import Path

import psutil
from PIL import Image
from scratch import empty_caches
from table_sets import SETS

from kvqa import Answerer
from kvqa.answerer import Request
from kvqa.datasets import open_benchmark

PHONE = 4032, 3024


def jobs(data, answerer):
    """Each kind of work, by name."""
    shown = [each for each in open_benchmark("aokvqa", data / "aokvqa").questions("val", data / "coco") if each.photo]

    def own(name, every):
        for case in list(SETS[name](data))[::every]:
            answerer.using(case.knowledge).ask(case.photo, case.question, about=case.about)

    label = Image.open(data / "hard-cases" / "photos" / "medicine.jpg").resize(PHONE)
    return {
        "common sense": lambda: [answerer.ask(each.photo, each.text) for each in shown[:3]],
        "a label at 12 megapixels": lambda: answerer.ask(label, "How many tablets should I take?"),
        "tables and notes": lambda: own("new-workplaces", 10),
        "manuals": lambda: own("manuals", 8),
        "a batch": lambda: list(answerer.ask_many(Request(each.photo, each.text) for each in shown[3:16])),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--first-run", action="store_true")
    parser.add_argument("--reverse", action="store_true", help="do the jobs in the opposite order")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as fresh, empty_caches():
        if arguments.first_run:
            os.environ["KVQA_HOME"] = fresh
        for name, job in list(jobs(arguments.data, Answerer()).items())[:: -1 if arguments.reverse else 1]:
            job()
            now, peak = psutil.Process().memory_info().rss, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
            print(f"{name}: {now / 1e9:.2f} GB after it, and at most {peak / 1e9:.2f} so far", flush=True)


if __name__ == "__main__":
    main()
