"""Training and testing many small variants on the same graphs, for the papers' tables."""

import json
import random
import time
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from kvqa.datasets import open_benchmark
from kvqa.evaluation.statistics import bootstrap_interval
from kvqa.home import atomic
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.graph import Graph
from kvqa.perception.recorded import read_scenes
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.retrieval.concepts import ConceptBuilder
from kvqa.training.examples import build_example
from kvqa.training.loop import Schedule, best_nodes
from kvqa.training.perceived import from_scenes
from kvqa.training.training_set import TrainingSet


@dataclass(frozen=True)
class Variant:
    kind: str = "mail"
    settings: dict = field(default_factory=dict)
    graph: str = "conceptnet"
    """Or "none", or "shuffled"."""
    encoder: str | None = None
    """With a name, the prior is fitted anew on the budget's questions; otherwise it is the shipped one."""
    seed: int = 0


def interval(values, photos, signed=False):
    low, high = bootstrap_interval(values, photos)
    form = "+.1f" if signed else ".1f"
    return f"{100 * np.mean(values):{form}} ({100 * low:{form}} to {100 * high:{form}})"


@dataclass(frozen=True)
class Lab:
    """A variant learns from `trained` OK-VQA questions and is tested on `tested` of val. `out` keeps the results."""

    data: Path
    out: Path
    trained: int
    tested: int
    epochs: int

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
    def scenes(self):
        return read_scenes(*self.scene_files)

    @cache  # noqa: B019
    def sample(self, split, count):
        questions = self.benchmark("okvqa").questions(split)
        return from_scenes(random.Random(0).sample(questions, len(questions))[:count], self.scenes())

    @cache  # noqa: B019
    def graphs(self, graph_name, encoder):
        """The training set, and the examples to test on."""
        graph = Knowledge.open([self.part]).commonsense
        graph = Graph() if graph_name == "none" else graph.shuffled(0) if graph_name == "shuffled" else graph
        perceived = self.sample("fit", self.trained)
        training_set = (
            TrainingSet.with_new_prior(perceived, encoder)
            if encoder
            else TrainingSet.with_prior_of(Checkpoint.load("mail"))
        )
        training_set.add(perceived, graph)
        builder = ConceptBuilder(graph, training_set.prior, training_set.encoder)
        tests = self.sample("val", self.tested)
        return training_set, [
            build_example(builder, training_set.encoder, each.question.text, each.scene, {}) for each in tests
        ]

    def remembered(self, name, compute):
        path = self.out / f"{name}.json"
        if not path.exists():
            result = compute()
            with atomic(path) as scratch:
                scratch.write_text(json.dumps(result))
        return json.loads(path.read_text())

    def result(self, variant):
        def compute():
            training_set, examples = self.graphs(variant.graph, variant.encoder)
            started = time.perf_counter()
            checkpoint = training_set.train(variant.kind, variant.settings, Schedule(self.epochs, seed=variant.seed))
            seconds = time.perf_counter() - started
            best = best_nodes(checkpoint.reasoner, examples, training_set.encoder)
            answers = [example.encoded.concepts.nodes[node] for example, node in zip(examples, best, strict=True)]
            tests = zip(self.sample("val", self.tested), answers, strict=True)
            scores = [self.benchmark("okvqa").score(item.question, answer) for item, answer in tests]
            return {"answers": answers, "scores": scores, "seconds": seconds}

        parts = [self.trained, self.tested, self.epochs, variant.kind, variant.graph, variant.seed]
        parts += [f"{name}={value}" for name, value in sorted(variant.settings.items())]
        return self.remembered("-".join(map(str, [*parts, (variant.encoder or "").replace("/", "_")])), compute)

    def table(self, variants):
        """Print each variant's accuracy, and its paired difference from the first."""
        photos, first = [item.question.image for item in self.sample("val", self.tested)], None
        print("| Variant | Accuracy | Against the first |\n|---|--:|--:|")
        for name, variant in variants.items():
            scores = np.array(self.result(variant)["scores"])
            first = scores if first is None else first
            difference = "" if scores is first else interval(scores - first, photos, signed=True)
            print(f"| {name} | {interval(scores, photos)} | {difference} |", flush=True)
