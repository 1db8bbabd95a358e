"""Counts and sums over a large table, from the question to the answer, with the models loaded.

python benchmarks/counting.py [ROWS]
"""

import sys
import time

import numpy as np
import pyarrow as pa
from pyarrow import csv
from scratch import empty_caches

from kvqa import Answerer
from kvqa.graphs.scene import SceneGraph


def main():
    rows, rng = int(sys.argv[1]) if sys.argv[1:] else 1_000_000, np.random.default_rng(0)
    metal, stock = rng.choice(["steel", "brass", "zinc", "copper"], rows), rng.integers(0, 500, rows)
    weight = rng.integers(1, 900, rows)
    columns = {
        "SKU": [f"P-{number:07}" for number in range(rows)],
        "Name": [f"Part {number}" for number in range(rows)],
        "Material": metal,
        "Qty": stock,
        "Weight (g)": weight,
    }
    expected = {
        "How many of our parts are made of brass?": np.sum(metal == "brass"),
        "How many of our parts weigh more than 0.5 kg?": np.sum(weight > 500),
        "What is the total quantity of all parts?": stock.sum(),
        "What is the total weight of all the zinc parts?": f"{weight[metal == 'zinc'].sum()} g",
    }
    with empty_caches() as home:
        csv.write_csv(pa.table(columns), home / "parts.csv")
        answerer = Answerer([home / "parts.csv"])
        for question, right in {f"What does P-{0:07} weigh?": f"{weight[0]} g", **expected}.items():
            start, processor = time.perf_counter(), time.process_time()
            answer = answerer.ask(SceneGraph(), question)
            times = f"{time.perf_counter() - start:.2f} s ({time.process_time() - processor:.2f} of processor)"
            print(f"{times}, {'right' if answer.answer == str(right) else answer}: {question}")
    print("The first question also loads the reader and encodes the headers.")


if __name__ == "__main__":
    main()
