"""What each part of the two papers is worth, in their own setting and in ours, over three seeds.

    python benchmarks/ablations.py DATA [--sets fvqa okvqa] [--settings ours published] [--reasoners mail nsm xnm]

FVQA is trained on `train0` and tested on `test0`; OK-VQA on `fit` and on its development split. Both have recorded
scenes. An eighth of the training photos is set aside, and a reasoner is trained with twice the epochs until that eighth
stops gaining; its variants then get those epochs. Every finished run is a line of ablations.csv, beside this file, and
is not run again: delete its lines when the code changes. `--report` only prints the tables.
"""

import argparse
import csv
from collections import defaultdict
from dataclasses import replace
from functools import cache, lru_cache
from itertools import product
from pathlib import Path
from zlib import crc32

import numpy as np
import torch
from lab import Lab, taught

from kvqa.knowledge.graph import Graph
from kvqa.reasoning.encoding import NodeFeature
from kvqa.reasoning.registry import REASONERS, as_published, build_reasoner
from kvqa.retrieval.concepts import Budget
from kvqa.training.examples import build_example
from kvqa.training.loop import Schedule, batches, best_nodes

RESULTS = Path(__file__).with_suffix(".csv")
SPLITS = {"fvqa": ("train0", "test0"), "okvqa": ("fit", "dev")}
SETTINGS = ("ours", "published")
SEEDS = range(3)
FIRST_EPOCHS, MOST_EPOCHS = 2, {"fvqa": 16, "okvqa": 8}
# On the questions set aside, doubling the epochs must gain this many points, or take this much off the loss.
LEAST_GAIN, LEAST_FALL = 1.0, 0.02
GRAPHS = {"no graph": lambda _: Graph(), "a shuffled graph": lambda graph: graph.shuffled(0)}
OF_MAIL = {
    "as it is": {},
    "no fusion": {"exchange": "never"},
    **{f"{count} layers": {"layers": count} for count in (2, 4, 5)},
    "λ = 0": {"medium_weight": 0},
    **dict.fromkeys(GRAPHS, {}),
}
OF_STEPWISE = {
    "as it is": {},
    "no query augmentation": {"query_augmentation": False},
    "no attention augmentation": {"attention_augmentation": False},
    "η = 0": {"eta_visual": 0, "eta_external": 0},
    "L_d = 1": {"distance": 1},
}


def finished():
    """Each run's three scores, by its set, setting, reasoner, variant, epochs and seed."""
    rows = csv.reader(RESULTS.read_text(encoding="utf-8").splitlines()[1:])
    return {tuple(key): (float(loss), float(aside), float(tested)) for *key, loss, aside, tested in rows}


def kept(key, compute):
    key = tuple(map(str, key))
    if key not in finished():
        scores = compute()
        with RESULTS.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerow([*key, *(f"{score:.3f}" for score in scores)])
    return finished()[key]


@cache
def parts(lab, name):
    """The questions to learn from, those set aside, and those to test on."""
    train, test = (lab.recorded(name, split) for split in SPLITS[name])
    is_aside = [crc32(f"aside{each.question.image}".encode()) % 8 == 0 for each in train]
    return *(
        [each for each, own in zip(train, is_aside, strict=True) if own == wanted] for wanted in (False, True)
    ), test


@lru_cache(1)
def retrieval(lab, name, setting):
    """A shuffled graph gets the ranker of the true one."""
    return taught(parts(lab, name)[0], lab.knowledge(name).commonsense, prior=setting == "ours")


@lru_cache(1)
def graphs(lab, name, setting, graph_name, search):
    """The training set, and the examples of the questions set aside and of those to test on."""
    (train, *others), graph = (
        parts(lab, name),
        GRAPHS.get(graph_name, lambda same: same)(lab.knowledge(name).commonsense),
    )
    training_set = replace(retrieval(lab, name, setting), budget=Budget(search=search), examples=[])
    training_set.add(train, graph)
    training_set.prepare([each for part in others for each in part])
    builder, encoder = training_set.builder(graph), training_set.encoder
    return training_set, [
        [build_example(builder, encoder, q.text, scene, q.answers) for q, scene, *_ in part] for part in others
    ]


def accuracies(lab, name, answers, loss=np.nan):
    scored = zip(parts(lab, name)[1:], answers, strict=True)
    score = lab.benchmark(name).score
    earned = [[score(each.question, text) for each, text in zip(*pair, strict=True)] for pair in scored]
    return [loss, *(100 * np.mean(own) for own in earned)]


def prior_alone(lab, name):
    def compute():
        prior, encoder = retrieval(lab, name, "ours").prior, retrieval(lab, name, "ours").encoder
        best = [[prior.rank(encoder, q.text, scene).argmax() for q, scene, *_ in part] for part in parts(lab, name)[1:]]
        return accuracies(lab, name, [[prior.answers[at] for at in part] for part in best])

    return kept((name, "ours", "mail", "the prior alone", 0, 0), compute)


def ranker_alone(lab, name, setting):
    def compute():
        graphs_of = [[each.encoded.concepts for each in part] for part in graphs(lab, name, setting, "", 0)[1]]
        best = [[one.nodes[one.features[:, NodeFeature.SUPPORT].argmax()] for one in part] for part in graphs_of]
        return accuracies(lab, name, best)

    return kept((name, setting, "mail", "the ranker alone", 0, 0), compute)


def run(lab, name, setting, kind, variant, epochs, seed):
    usual = as_published(kind) if setting == "published" else {}
    settings = usual | variants(kind)[variant]

    def compute():
        search = build_reasoner(kind, 1, usual).search
        training_set, others = graphs(lab, name, setting, variant if variant in GRAPHS else "", search)
        reasoner, answers = training_set.train(kind, settings, Schedule(epochs, seed=seed)).reasoner, []
        for examples in others:
            best = best_nodes(reasoner, examples, training_set.encoder)
            answers.append([each.encoded.concepts.nodes[at] for each, at in zip(examples, best, strict=True)])
        aside = batches([each for each in others[0] if each.scores.any()], Schedule.batch, training_set.encoder, "cpu")
        losses = torch.cat([targets.losses(reasoner(batch).logits).detach() for batch, targets in aside])
        return accuracies(lab, name, answers, losses.mean().item())

    return kept((name, setting, kind, variant, epochs, seed), compute)


def variants(kind):
    return OF_MAIL if kind == "mail" else OF_STEPWISE


def converged(lab, name, *which):
    """The epochs beyond which the reasoner gains no more."""

    def gains(epochs):
        (loss, accuracy, _), (later_loss, later, _) = (
            run(lab, name, *which, "as it is", n, 0) for n in (epochs, 2 * epochs)
        )
        return later - accuracy >= LEAST_GAIN or loss - later_loss >= LEAST_FALL

    epochs = FIRST_EPOCHS
    while epochs < MOST_EPOCHS[name] and gains(epochs):
        epochs *= 2
    return epochs


def report():
    """Each reasoner's mean, and each variant's gain over it, seed by seed. Brackets hold the seeds' range."""
    runs, rows = finished(), defaultdict(dict)
    for (name, setting, kind, variant, epochs, _), (*_, alone) in runs.items():
        scores, usual = (
            [runs.get((name, setting, kind, own, epochs, str(seed)), [np.nan])[-1] for seed in SEEDS]
            for own in (variant, "as it is")
        )
        figures, form = (scores, ".1f") if variant == "as it is" else (np.subtract(scores, usual), "+.1f")
        if epochs == "0":
            rows[kind, variant][name, setting] = f"{alone:.1f}"
        elif not np.isnan(figures).any():
            rows[kind, variant][name, setting] = (
                f"{np.mean(figures):{form}} ({min(figures):{form}} to {max(figures):{form}})"
            )
            rows[kind, "epochs"][name, setting] = epochs
    columns = list(product(SPLITS, SETTINGS))
    print("| | | " + " | ".join(map(", ".join, columns)) + " |")
    for (kind, variant), cells in sorted(rows.items(), key=lambda item: item[0][0]):
        print(f"| {kind} | {variant} | " + " | ".join(cells.get(column, "") for column in columns) + " |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SPLITS, default=SPLITS)
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=SETTINGS)
    parser.add_argument("--reasoners", nargs="+", choices=REASONERS, default=REASONERS)
    parser.add_argument("--report", action="store_true")
    arguments = parser.parse_args()
    lab = Lab(arguments.data, Path("runs/papers"))
    for name in () if arguments.report else arguments.sets:
        for setting in arguments.settings:
            if setting == "ours":
                prior_alone(lab, name)
            # MAIL comes last, so that each set of graphs is built once.
            for kind in sorted(arguments.reasoners, key="mail".__eq__):
                if kind == "mail":
                    ranker_alone(lab, name, setting)
                epochs = converged(lab, name, setting, kind)
                for variant in variants(kind):
                    for seed in SEEDS:
                        run(lab, name, setting, kind, variant, epochs, seed)
    report()


if __name__ == "__main__":
    main()
