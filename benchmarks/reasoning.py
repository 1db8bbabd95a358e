"""Linking, concept graph, reasoner and evidence: the time of a question after perception.

    python benchmarks/reasoning.py DATA [--count 300]

The prior's answers are embedded with the first question, which is not timed, and other texts as they are met.
The larger graph is the ConceptNet part with nine shuffled copies of it, half of whose tails are new terms, so its
hubs are ten times as large too.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from scratch import empty_caches

from kvqa import Answerer
from kvqa.datasets import open_benchmark
from kvqa.models import encoders
from kvqa.perception.recorded import read_scenes
from kvqa.reasoning.registry import REASONERS


def tenfold(part, target):
    texts = pa.csv.ConvertOptions(column_types=dict.fromkeys(("head", "tail"), pa.string()))
    table = pa.csv.read_csv(
        part, parse_options=pa.csv.ParseOptions(delimiter="\t", quote_char=False), convert_options=texts
    )
    random, copies = np.random.default_rng(0), [table]
    for copy in range(9):
        tails = table["tail"].take(random.permutation(len(table)))
        tails = pc.if_else(random.random(len(table)) < 0.5, tails, pc.binary_join_element_wise(tails, str(copy), " "))
        copies.append(table.set_column(table.column_names.index("tail"), "tail", tails))
    pa.parquet.write_table(pa.concat_tables(copies), target)
    return target


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=300)
    arguments = parser.parse_args()
    scenes = read_scenes(arguments.data / "scenes" / "okvqa-val.jsonl.gz")
    questions = open_benchmark("okvqa", arguments.data / "okvqa").questions("val")[: arguments.count + 1]
    asked = [(scenes[question.image], question.text) for question in questions]
    part = arguments.data / "conceptnet" / "conceptnet-en-part.tsv.gz"
    with empty_caches(), tempfile.TemporaryDirectory() as folder:
        large = tenfold(part, Path(folder) / "tenfold.parquet")
        for reasoner, graph in [*((name, part) for name in REASONERS), ("mail", large)]:
            encoders._encoders.cache_clear()
            answerer, times = Answerer([graph], reasoner, always_answer=True), []
            for scene, question in asked:
                started = time.perf_counter()
                answerer.ask(scene, question)
                times.append(1000 * (time.perf_counter() - started))
            median, slow = np.percentile(times[1:], [50, 95])
            print(f"{reasoner}, {graph.name}: median {median:.0f} ms, 95th percentile {slow:.0f} ms", flush=True)


if __name__ == "__main__":
    main()
