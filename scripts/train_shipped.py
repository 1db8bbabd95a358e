"""Remake the weights in src/kvqa/data/reasoners.

DATA holds okvqa/, aokvqa/ and fvqa/ as their authors publish them, COCO photos in coco/, recorded scenes in scenes/,
and a part of ConceptNet as conceptnet/conceptnet-en-part.tsv.gz.
"""

import argparse
import random
from pathlib import Path

from kvqa.datasets import open_benchmark
from kvqa.graphs.scene import SceneGraph
from kvqa.knowledge.base import Knowledge
from kvqa.models.vision import DEFAULT_MODEL
from kvqa.perception.recorded import read_scenes
from kvqa.reasoning.checkpoint import SHIPPED
from kvqa.reasoning.registry import REASONERS
from kvqa.training.card import write_card
from kvqa.training.loop import Schedule
from kvqa.training.perceived import PerceivedQuestion, from_photos, perceiver
from kvqa.training.training_set import TrainingSet
from kvqa.training.trust import calibrate

NEGATIONS = 700
EPOCHS = {"mail": 5, "nsm": 3, "xnm": 3}
NOTES = f"""
- The prior learns from OK-VQA train and A-OKVQA train. OK-VQA's `dev` split (a tenth of its training photos) is kept
  out, for development. No question on an OK-VQA val photo is used.
- The reasoner learns from those OK-VQA questions on recorded scenes, half over the starter graph and half over the
  ConceptNet part, and half of each with the scene cut to a caption's size; from the A-OKVQA train questions that have
  a recorded scene; from FVQA's `train0` questions that have no photo here, once over the starter graph and once over
  that part and FVQA's facts; and from {NEGATIONS} generated negation pairs (model-written).
- Trust and confidence are fitted on the A-OKVQA val and FVQA `train0` questions that have a photo, over the starter
  graph. The vision model was not trained on those.
- Data: OK-VQA (Marino et al. 2019), A-OKVQA (Schwenk et al. 2022), FVQA (Wang et al. 2017), ConceptNet (Speer et al.
  2017), WordNet (Princeton University).
"""


def clean_questions(data):
    """All questions by role, without those on photos that are kept for testing and development."""
    okvqa, aokvqa, fvqa = (open_benchmark(name, data / name) for name in ("okvqa", "aokvqa", "fvqa"))
    barred = {question.image for split in ("val", "dev") for question in okvqa.questions(split)}
    splits = {"okvqa": (okvqa, "fit"), "aokvqa": (aokvqa, "train"), "fvqa": (fvqa, "train0"), "trust": (aokvqa, "val")}
    return {
        role: [question for question in benchmark.questions(split, data / "coco") if question.image not in barred]
        for role, (benchmark, split) in splits.items()
    }


def as_if_captioned(item):
    """The question with as few entities as a caption gives."""
    rng, scene = random.Random(item.question.uid), item.scene
    kept = [entity for entity in scene.entities if rng.random() < 0.7][: rng.randint(4, 9)]
    triples = [triple for triple in scene.triples if {*triple[::2]} & {*scene.entities} <= {*kept}]
    return item._replace(scene=SceneGraph(scene.caption, tuple(kept), tuple(triples)))


def recorded_questions(data, questions):
    """The questions for the prior, and pairs of the reasoner's questions and the sources of their knowledge."""
    scenes = read_scenes(*sorted((data / "scenes").glob("*.jsonl*")))

    def with_scenes(chosen):
        return [PerceivedQuestion(question, scenes.get(question.image, SceneGraph())) for question in chosen]

    okvqa, aokvqa = with_scenes(questions["okvqa"]), with_scenes(questions["aokvqa"])
    fvqa = with_scenes(question for question in questions["fvqa"] if not question.photo)
    part = data / "conceptnet" / "conceptnet-en-part.tsv.gz"
    recorded = [item for item in aokvqa if item.question.image in scenes]
    return okvqa + aokvqa, [
        ([*okvqa[::4], *map(as_if_captioned, okvqa[2::4] + fvqa), *recorded], ["starter"]),
        ([*okvqa[1::4], *map(as_if_captioned, okvqa[3::4])], [part]),
        (fvqa, [data / "fvqa" / "supporting_facts_only.json", part]),
    ]


def fill(training_set, groups, with_facts=True):
    for perceived, sources in groups:
        training_set.add(perceived, Knowledge.open(sources if with_facts else []).commonsense)
    training_set.add_negations(NEGATIONS)
    return training_set


def trust_questions(questions):
    return [question for question in questions["trust"] + questions["fvqa"] if question.photo]


def ship(checkpoint, questions):
    perceived = from_photos(trust_questions(questions), perceiver(None, True))
    calibrate(checkpoint, Knowledge.open(["starter"]), perceived, DEFAULT_MODEL)
    folder = SHIPPED / checkpoint.kind
    checkpoint.save(folder, prior_of=None if checkpoint.kind == "mail" else "mail")
    write_card(checkpoint, folder, "python scripts/train_shipped.py DATA", NOTES)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    questions = clean_questions(data)
    perceived, groups = recorded_questions(data, questions)
    training_set = fill(TrainingSet.with_new_prior(perceived), groups)
    for kind in REASONERS:
        ship(training_set.train(kind, {}, Schedule(EPOCHS[kind])), questions)


if __name__ == "__main__":
    main()
