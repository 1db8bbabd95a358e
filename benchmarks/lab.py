"""What the experiments on the papers share: the data, kept results, and training a reasoner on recorded scenes."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from kvqa.datasets import open_benchmark
from kvqa.evaluation.statistics import bootstrap_interval
from kvqa.home import atomic
from kvqa.knowledge.base import Knowledge
from kvqa.perception.recorded import read_scenes
from kvqa.training.perceived import from_scenes
from kvqa.training.training_set import TrainingSet


def interval(values, photos, signed=False):
    low, high = bootstrap_interval(values, photos)
    form = "+.1f" if signed else ".1f"
    return f"{100 * np.mean(values):{form}} ({100 * low:{form}} to {100 * high:{form}})"


def taught(perceived, graph, prior=True):
    """A training set with its prior and its ranker, and no examples yet."""
    training_set = TrainingSet.with_new_prior(perceived if prior else [])
    training_set.teach_ranker([(perceived, graph)])
    return training_set


@dataclass(frozen=True)
class Lab:
    """`data` is laid out as scripts/train_shipped.py says, and `out` keeps the results."""

    data: Path
    out: Path

    @property
    def part(self):
        return self.data / "conceptnet" / "conceptnet-en-part.tsv.gz"

    @property
    def scene_files(self):
        return sorted((self.data / "scenes").glob("*.jsonl*"))

    @cache  # noqa: B019
    def benchmark(self, name):
        return open_benchmark(name, self.data / name)

    @cache  # noqa: B019
    def knowledge(self, name):
        """The ConceptNet part, and for FVQA the facts that its questions cite."""
        cited = [self.data / "fvqa" / "supporting_facts_only.json"] if name == "fvqa" else []
        return Knowledge.open([*cited, self.part])

    @cache  # noqa: B019
    def scenes(self):
        return read_scenes(*self.scene_files)

    @cache  # noqa: B019
    def recorded(self, name, split):
        return from_scenes(self.benchmark(name).questions(split), self.scenes())

    def remembered(self, name, compute):
        path = self.out / f"{name}.json"
        if not path.exists():
            result = compute()
            with atomic(path) as scratch:
                scratch.write_text(json.dumps(result))
        return json.loads(path.read_text())
