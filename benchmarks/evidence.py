"""Whether the default's evidence is faithful, and a sample of it to read.

    python benchmarks/evidence.py DATA [--set okvqa] [--count 515]

For each answer from the knowledge, its cited facts are taken out of the concept graph and the answer is weighed again.
So are as many other facts: drawn from the whole graph, and, as a harder control, from those at the answer first.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
from lab import interval

from kvqa import Answerer
from kvqa.datasets import open_benchmark
from kvqa.decision.scoring import score
from kvqa.decision.trust import blend, shortlist, signals
from kvqa.perception.photos import load_photo
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.training.perceived import from_photos

EDGE_FIELDS = ("heads", "tails", "relations", "weights", "refs")


def removals(answerer, checkpoint, item, answer, rng):
    """The answer's probability with all facts, without the cited ones, and without each control's."""
    scored = answerer.score(item.question.text, item.scene, item.proposals)
    concepts, second = (
        scored.graphs.concepts,
        answerer.second_look(load_photo(item.question.photo), scored, shortlist(scored)),
    )
    node = concepts.nodes.index(answer.answer)

    def without(edges):
        kept = replace(concepts, **{name: np.delete(getattr(concepts, name), edges, 0) for name in EDGE_FIELDS})
        again = score(checkpoint.reasoner, answerer.encoder, replace(scored.graphs, concepts=kept))
        return blend(signals(again, answerer.encoder, second), checkpoint.trust)[second.nodes == node].item()

    cited = [edge for edge, fact in enumerate(concepts.cite(concepts.refs)) if fact in answer.evidence]
    others = rng.sample(
        [edge for edge in range(len(concepts.refs)) if edge not in cited], len(concepts.refs) - len(cited)
    )
    nearest = sorted(others, key=lambda edge: node not in (concepts.heads[edge], concepts.tails[edge]))
    return [without(edges) for edges in ([], cited, others[: len(cited)], nearest[: len(cited)])]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", choices=["okvqa", "aokvqa"], default="okvqa")
    parser.add_argument("--count", type=int, default=515)
    arguments = parser.parse_args()
    questions = open_benchmark(arguments.set, arguments.data / arguments.set).questions("val", arguments.data / "coco")
    checkpoint, rng, found = Checkpoint.load("mail"), random.Random(0), []
    answerer = Answerer(reasoner=checkpoint)
    perceived = from_photos([each for each in questions if each.photo][: arguments.count], answerer)
    for item in perceived:
        question = item.question
        answer = answerer.ask(question.photo, question.text)
        if answer.source == "knowledge":
            found.append((answer, question.image, removals(answerer, checkpoint, item, answer, rng)))
    answers, photos, scores = zip(*found, strict=True)
    whole, cited, *controls = np.array(scores).T
    print(f"{len(found)} of {len(perceived)} answers are from the knowledge")
    for name, control in zip(("any other facts", "other facts at the answer"), controls, strict=True):
        lower = (cited < whole) & (cited < control)
        print(f"the cited facts matter more than {name}: {interval(lower, photos)}")
    print(f"mean probability {whole.mean():.3f}; without the cited facts {cited.mean():.3f}")
    for answer in rng.sample(answers, min(50, len(answers))):
        facts = "; ".join(f"{fact.head} {fact.relation} {fact.tail}" for fact in answer.evidence)
        print(f"{answer.question} | {answer.answer} | {facts}")


if __name__ == "__main__":
    main()
