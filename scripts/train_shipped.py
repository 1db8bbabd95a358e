"""Remake the weights in src/kvqa/data/reasoners. It takes about an hour on two cores, much of it for the captions.

DATA holds okvqa/, aokvqa/ and fvqa/ as their authors publish them, COCO photos in coco/, recorded scenes in scenes/,
and a part of ConceptNet as conceptnet/conceptnet-en-part.tsv.gz. Each finished stage is kept in --work, so a run that
was stopped goes on; delete that folder to start afresh.
"""

import argparse
import json
import logging
import pickle
import random
from pathlib import Path
from zlib import crc32

from kvqa.datasets import open_benchmark
from kvqa.graphs.scene import SceneGraph
from kvqa.home import atomic
from kvqa.knowledge.base import Knowledge
from kvqa.models.encoders import text_encoder
from kvqa.models.vision import DEFAULT_MODEL
from kvqa.perception.captions import read_caption
from kvqa.perception.recorded import read_scenes
from kvqa.reasoning.checkpoint import SHIPPED
from kvqa.reasoning.registry import REASONERS
from kvqa.text.words import answer_key
from kvqa.training.card import write_card
from kvqa.training.loop import Schedule
from kvqa.training.perceived import PerceivedQuestion, from_photos, perceiver
from kvqa.training.training_set import TrainingSet
from kvqa.training.trust import calibrate

NEGATIONS = 700
EPOCHS = 3
NOTES = f"""
- The prior learns from OK-VQA train and A-OKVQA train. OK-VQA's `dev` split (a tenth of its training photos) is kept
  out, for development. No question on an OK-VQA val photo is used. An A-OKVQA question without a photo here has for its
  scene the things that its rationales name, without its answers.
- The fact ranker and the reasoner learn from three kinds of scene.
  - Real scene graphs, over the starter graph: every OK-VQA and A-OKVQA training question that has a photo here, and
    those of FVQA's `train0` on half of its photos. FVQA's come with the vision model's proposals; it has seen the
    others' answers.
  - Recorded scenes: the OK-VQA questions, a quarter of them cut to a caption's size and over the starter graph, and
    the rest over the ConceptNet part; and FVQA's `train0` questions without a photo, over that part and FVQA's facts.
  - {NEGATIONS} generated negation pairs (model-written), for the reasoner alone.
- Trust and confidence are fitted on the A-OKVQA val questions that have a photo and on FVQA's other half, over the
  starter graph. The vision model was not trained on those.
- Data: OK-VQA (Marino et al. 2019), A-OKVQA (Schwenk et al. 2022), FVQA (Wang et al. 2017), ConceptNet (Speer et al.
  2017), WordNet (Princeton University).
"""


def clean_questions(data):
    """All questions by role, without those on photos that are kept for testing and development."""
    okvqa, aokvqa, fvqa = (open_benchmark(name, data / name) for name in ("okvqa", "aokvqa", "fvqa"))
    barred = {question.image for split in ("val", "dev") for question in okvqa.questions(split)}
    splits = {"okvqa": (okvqa, "fit"), "aokvqa": (aokvqa, "train"), "fvqa": (fvqa, "train0"), "trust": (aokvqa, "val")}
    found = {
        role: [question for question in benchmark.questions(split, data / "coco") if question.image not in barred]
        for role, (benchmark, split) in splits.items()
    }
    for_trust = {each.uid for each in found["fvqa"] if crc32(f"trust{each.image}".encode()) % 2 and each.photo}
    found["trust"] = [each for each in found["trust"] if each.photo] + [q for q in found["fvqa"] if q.uid in for_trust]
    found["fvqa"] = [each for each in found["fvqa"] if each.uid not in for_trust]
    return found


def as_if_captioned(item):
    """The question with as few entities as a caption gives."""
    rng, scene = random.Random(item.question.uid), item.scene
    kept = [entity for entity in scene.entities if rng.random() < 0.7][: rng.randint(4, 9)]
    triples = [triple for triple in scene.triples if {*triple[::2]} & {*scene.entities} <= {*kept}]
    return item._replace(scene=SceneGraph(scene.caption, tuple(kept), tuple(triples)))


def as_explained(question, rationales):
    """A scene for a question without a photo: the things that people named in explaining it, but for its answers."""
    barred = {word for answer in question.answers for word in answer_key(answer).split()}
    named = read_caption(" ".join(rationales)).entities
    return SceneGraph(entities=tuple(name for name in named if barred.isdisjoint(answer_key(name).split())))


def perceived_questions(data, questions):
    """The questions for the prior, and pairs of the reasoner's questions and the sources of their knowledge."""
    scenes = read_scenes(*sorted((data / "scenes").glob("*.jsonl*")))
    captioned = from_photos(
        [each for each in questions["okvqa"] + questions["aokvqa"] if each.photo], perceiver(None, False)
    )
    proposed = from_photos([each for each in questions["fvqa"] if each.photo], perceiver(None, True))
    real = {each.question.uid: each.scene for each in captioned}

    records = json.loads(next((data / "aokvqa").glob("*train.json")).read_bytes())
    rationales = {record["question_id"]: record["rationales"] for record in records}

    def with_scenes(chosen):
        found = ((each, scenes.get(each.image) or real.get(each.uid)) for each in chosen)
        return [PerceivedQuestion(each, scene or as_explained(each, rationales[each.id])) for each, scene in found]

    okvqa, fvqa = with_scenes(questions["okvqa"]), with_scenes(each for each in questions["fvqa"] if not each.photo)
    part = data / "conceptnet" / "conceptnet-en-part.tsv.gz"
    return okvqa + with_scenes(questions["aokvqa"]), [
        ([*captioned, *proposed, *map(as_if_captioned, okvqa[::4])], ["starter"]),
        ([each for number, each in enumerate(okvqa) if number % 4], [part]),
        (fvqa, [data / "fvqa" / "supporting_facts_only.json", part]),
    ]


def opened(groups):
    return [(perceived, Knowledge.open(sources).commonsense) for perceived, sources in groups]


def filled(parts, groups):
    """`parts` are a prior, a ranker and the questions that they learned from."""
    training_set = TrainingSet(text_encoder(), *parts)
    for perceived, graph in groups:
        training_set.add(perceived, graph)
    training_set.add_negations(NEGATIONS)
    return training_set.examples, training_set.trained_on


def kept(path, compute):
    if not path.exists():
        result = compute()
        with atomic(path) as scratch:
            scratch.write_bytes(pickle.dumps(result))
    return pickle.loads(path.read_bytes())


def retrieval(perceived, groups):
    training_set = TrainingSet.with_new_prior(perceived)
    training_set.teach_ranker(groups)
    return training_set.prior, training_set.ranker, training_set.trained_on


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/shipped"))
    data, work = (arguments := parser.parse_args()).data, arguments.work
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    text_encoder().remember_all()
    questions = clean_questions(data)
    perceived, groups = kept(work / "scenes", lambda: perceived_questions(data, questions))
    prior, ranker, taught = kept(work / "retrieval", lambda: retrieval(perceived, opened(groups)))
    examples, taught = kept(work / "graphs", lambda: filled((prior, ranker, taught), opened(groups)))
    training_set = TrainingSet(text_encoder(), prior, ranker, taught, examples=examples)
    checkpoints = [
        kept(work / kind, lambda kind=kind: training_set.train(kind, {}, Schedule(EPOCHS))) for kind in REASONERS
    ]
    for_trust = from_photos(questions["trust"], perceiver(None, True))
    calibrate(checkpoints, Knowledge.open(["starter"]), for_trust, DEFAULT_MODEL)
    for checkpoint in checkpoints:
        checkpoint.save(SHIPPED / checkpoint.kind, prior_of=None if checkpoint.kind == "mail" else "mail")
        write_card(checkpoint, SHIPPED / checkpoint.kind, "python scripts/train_shipped.py DATA", NOTES)


if __name__ == "__main__":
    main()
