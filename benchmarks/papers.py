"""The two papers' tables, one command each. benchmarks/ablations.py has what their parts are worth.

    python benchmarks/papers.py DATA EXPERIMENT...

DATA is laid out as scripts/train_shipped.py says. Finished runs are kept in --out, so a stopped command resumes.
"""

import argparse
import random
import statistics
import time
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from lab import Lab, interval, taught

from kvqa import Answerer
from kvqa.evaluation.folder import read_run
from kvqa.evaluation.running import Task, evaluate
from kvqa.evaluation.statistics import calibration_error, confident_half
from kvqa.graphs.scene import RELATIONS
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.graph import Graph
from kvqa.models.vision import DEFAULT_MODEL, TUNED_MODELS, load_vision_model
from kvqa.perception.photos import read_photo
from kvqa.perception.proposals import merge, question_prompt
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.reasoning.registry import REASONERS
from kvqa.rendering.drawing import render_page
from kvqa.training.loop import Schedule
from kvqa.training.negations import generate_negations
from kvqa.training.perceived import from_photos, perceiver
from kvqa.training.training_set import TrainingSet

EXPERIMENTS = {}
STEPWISE = ("nsm", "xnm")


def experiment(function):
    EXPERIMENTS[function.__name__.replace("_", "-")] = function
    return function


def run(lab, name, answerer, task):
    folder = lab.out / f"{name}-{answerer.fingerprint}"
    return evaluate(answerer.using(always_answer=True), task, folder), read_run(folder).scored


def row(name, rows, base=None):
    photos, scores = [each.image for each in rows], np.array([each.score for each in rows])
    paired = interval(scores - [each.score for each in base], photos, signed=True) if base else ""
    ceiling = 100 * np.mean([each.ceiling for each in rows])
    print(f"| {name} | {len(rows)} | {interval(scores, photos)} | {paired} | ceiling {ceiling:.1f} |", flush=True)


def on_photos(lab, name, **settings):
    return run(lab, name, Answerer(**settings), Task("okvqa", lab.data / "okvqa", lab.data / "coco"))[1]


def perceived_photos(lab, name, split):
    return from_photos(lab.benchmark(name).questions(split, lab.data / "coco"), perceiver(None, False))


@experiment
def relations(lab):
    """MAIL's Table 2, and how many photos get a usable scene graph."""
    for name, split in (("okvqa", "val"), ("fvqa", "train0")):
        scenes = list({each.question.image: each.scene for each in perceived_photos(lab, name, split)}.values())
        counts = Counter(triple.relation for scene in scenes for triple in scene.triples)
        usable = np.mean([bool(s.caption) and len(s.entities) >= 3 and len(set(s.triples)) >= 5 for s in scenes])
        print(f"{name} {split}: {len(scenes)} photos; {usable:.1%} have a caption, 3 entities and 5 triples")
        print("| " + " | ".join(f"{relation} {counts[relation]}" for relation in RELATIONS) + " |")


@experiment
def photos(lab):
    """Tables 3 and 9: the shipped weights and the vision model alone, on the OK-VQA val questions with photos."""
    alone = on_photos(lab, "alone", reasoner="none")
    row("vision model alone", alone)
    row("MAIL, starter graph", default := on_photos(lab, "starter"), alone)
    sure, scores = [each.confidence for each in default], [each.score for each in default]
    error, half = calibration_error(sure, scores), 100 * confident_half(sure, scores)
    print(f"calibration error {error:.3f}; the surer half {half:.1f}")
    print("sources:", dict(Counter(each.source for each in default)))
    row("MAIL with its prior, and no proposals", on_photos(lab, "no-proposals", proposals=False), alone)


@experiment
def yes_no(lab):
    """What the paper cannot answer: 200 yes/no and counting questions (model-labelled) on OK-VQA's training photos."""
    task = Task(Path(__file__).with_name("yes-no-count.csv"), images=lab.data / "coco")
    alone, default = (run(lab, f"yes-no-{name}", Answerer(reasoner=name), task)[1] for name in ("none", "mail"))
    for kind in ("yes or no", "count", ""):
        base, rows = ([each for each in found if kind in each.kind] for found in (alone, default))
        row(f"{kind or 'all'}, vision model alone", base)
        row(f"{kind or 'all'}, the default", rows, base)


@experiment
def caption_only(lab):
    """Table 9: the vision model's language model, given the caption and no photo."""
    perceived = perceived_photos(lab, "okvqa", "val")

    def compute():
        model = load_vision_model(DEFAULT_MODEL)
        prompts = [
            replace(question_prompt(f"{each.scene.caption}\n{each.question.text}"), replies=1) for each in perceived
        ]
        replies = [merge(found) for (found,) in model.reply([None] * len(perceived), [[each] for each in prompts])]
        pairs = zip(perceived, replies, strict=True)
        return [lab.benchmark("okvqa").score(each.question, found[0].text if found else None) for each, found in pairs]

    scores = lab.remembered("caption-only", compute)
    print(f"| caption alone | {len(scores)} | {interval(scores, [each.question.image for each in perceived])} |")


@experiment
def second_model(lab):
    """Table 10: SmolVLM-256M, on 200 of the questions with photos, with the shipped weights."""
    task = Task("okvqa", lab.data / "okvqa", lab.data / "coco", limit=200)
    for model in TUNED_MODELS:
        alone = run(lab, "alone-200", Answerer(reasoner="none", model=model), task)[1]
        row(f"{model} alone", alone)
        row(f"{model} with MAIL", run(lab, "mail-200", Answerer(model=model), task)[1], alone)


@experiment
def scenes(lab, kinds=("mail",)):
    """Tables 3 and 7: the shipped MAIL with no vision model, on all of OK-VQA val; their size and time."""
    for kind in kinds:
        task = Task("okvqa", lab.data / "okvqa", scenes=lab.scene_files)
        TrainingSet.with_prior_of(Checkpoint.load(kind)).prepare(lab.recorded("okvqa", "val"))
        summary, rows = run(lab, f"scenes-{kind}", Answerer([lab.part], kind), task)
        parts = (getattr(Checkpoint.load(kind), part) for part in ("reasoner", "prior", "ranker"))
        sizes = [sum(weights.numel() for weights in part.parameters()) for part in parts]
        row(f"{kind}: {sizes} parameters (reasoner, prior, ranker); {summary['seconds_per_question']} s each", rows)


@experiment
def scenes_no_graph(lab):
    """The shipped MAIL beside one with its prior and no facts, trained on the recorded scenes of OK-VQA's `fit`."""
    task, folder = Task("okvqa", lab.data / "okvqa", scenes=lab.scene_files), lab.out / "no-graph"
    if not folder.exists():
        training_set = TrainingSet.with_prior_of(shipped := Checkpoint.load("mail"))
        training_set.add(lab.recorded("okvqa", "fit"), Graph())
        training_set.train("mail", {}, Schedule(shipped.training["epochs"])).save(folder)
    row("no graph", without := run(lab, "scenes-no-graph", Answerer(Knowledge(), folder), task)[1])
    row("MAIL", run(lab, "scenes-mail", Answerer([lab.part]), task)[1], without)


@experiment
def scenes_stepwise(lab):
    """The same for the shipped NSM and XNM."""
    scenes(lab, STEPWISE)


@experiment
def fvqa(lab, kinds=("mail",), splits=range(5)):
    """Table 4: trained anew on each split, beside the same model with the question's words hidden."""
    knowledge, benchmark = lab.knowledge("fvqa"), lab.benchmark("fvqa")

    @lru_cache(1)
    def graphs(split):
        training_set = taught(lab.recorded("fvqa", f"train{split}"), knowledge.commonsense)
        training_set.add(lab.recorded("fvqa", f"train{split}"), knowledge.commonsense)
        training_set.prepare(lab.recorded("fvqa", f"test{split}"))
        return training_set

    def figures(kind, split):
        perceived, folder = lab.recorded("fvqa", f"train{split}"), lab.out / f"fvqa-{kind}-{split}"
        if not folder.exists():
            graphs(split).train(kind, {}, Schedule()).save(folder)
        task = Task("fvqa", lab.data / "fvqa", scenes=lab.scene_files, split=f"test{split}")
        summary, rows = run(lab, f"fvqa-{kind}-{split}-test", Answerer(knowledge, folder), task)
        cited = {fact for item in perceived for fact in item.question.fact_ids}
        new = {each.id for each in benchmark.questions(f"test{split}") if not cited & set(each.fact_ids)}
        unseen = [each.score for each in rows if each.id in new]
        return {
            **{name: summary["official"][name] for name in ("top1", "top3", "fact_recall_at_3")},
            "ceiling": 100 * np.mean([each.ceiling for each in rows]),
            "top1 on facts that no training question cites": 100 * np.mean(unseen),
            "share of those": 100 * len(unseen) / len(rows),
        }

    for kind in kinds:
        found = [lab.remembered(f"fvqa-{kind}-{n}-figures", lambda kind=kind, n=n: figures(kind, n)) for n in splits]
        for name in found[0]:
            values = [each[name] for each in found]
            print(f"| {kind} | {name} | {statistics.mean(values):.1f} ({min(values):.1f} to {max(values):.1f}) |")


@experiment
def fvqa_blind(lab):
    """MAIL trained and tested on FVQA's first split, with every question replaced by the same words."""
    graph, train, test = lab.knowledge("fvqa"), lab.recorded("fvqa", "train0"), lab.recorded("fvqa", "test0")

    def compute():
        blind = [each._replace(question=replace(each.question, text="What is it?")) for each in train]
        training_set = taught(blind, graph.commonsense)
        training_set.add(blind, graph.commonsense)
        answerer = Answerer(graph, training_set.train("mail", {}, Schedule(2)))
        answers = {scene: answerer.ask(scene, "What is it?").answer for scene in {each.scene for each in test}}
        return [lab.benchmark("fvqa").score(each.question, answers[each.scene]) for each in test]

    print(f"| question-blind | {interval(lab.remembered('fvqa-blind', compute), [e.question.image for e in test])} |")


@experiment
def fvqa_stepwise(lab):
    """NSM and XNM on FVQA's first split."""
    fvqa(lab, STEPWISE, [0])


@experiment
def gallery(lab):
    """Figure 3 and Table 11: single- and multi-hop cases, drawn with and without medium fusion."""
    perceived, graph = lab.recorded("okvqa", "fit"), lab.knowledge("okvqa").commonsense
    training_set = TrainingSet.with_prior_of(Checkpoint.load("mail"))
    training_set.add(perceived, graph)
    answerers = {
        name: Answerer(
            [lab.part], training_set.train("mail", settings, Schedule()), proposals=False, always_answer=True
        )
        for name, settings in (("with", {}), ("without", {"exchange": "never"}))
    }
    perceived, shown = perceived_photos(lab, "okvqa", "val"), Counter()
    print("| Hops | Question | Accepted | With fusion | Without | Page |\n|---|---|---|---|---|---|")
    for question, scene, *_ in random.Random(0).sample(perceived, len(perceived)):
        first = answerers["with"].ask(scene, question.text)
        if first.source != "knowledge":
            continue
        hops = "single" if first.answer in first.mediums else "multi"
        shown[hops] += 1
        if shown[hops] <= 3:
            answers = {"with": first, "without": answerers["without"].ask(scene, question.text)}
            for name, answer in answers.items():
                page = render_page(answer, read_photo(question.photo))
                (lab.out / f"case-{question.id}-{name}.html").write_text(page, encoding="utf-8")
            cells = [hops, question.text, next(iter(question.answers)), *(each.answer for each in answers.values())]
            print(f"| {' | '.join(cells)} | case-{question.id}-with.html |")


@experiment
def negation(lab):
    """The shipped reasoners on 200 questions and their negations, over generated graphs that no training used."""
    pairs = generate_negations(200, 1, "dev")
    for kind in REASONERS:
        checkpoint, right, same = Checkpoint.load(kind), [], []
        for pair in pairs:
            answerer = Answerer(Knowledge(Graph.from_facts(pair[0].facts, "generated")), checkpoint)
            answers = [answerer.ask(one.scene, one.text).answer for one in pair]
            right.append(all(answer in one.answers for answer, one in zip(answers, pair, strict=True)))
            same.append(answers[0] == answers[1])
        ids = list(map(str, range(len(pairs))))
        print(f"| {kind} | both right {interval(right, ids)} | same answer {interval(same, ids)} |", flush=True)


def main():
    listing = "\n".join(f"  {name:15}{function.__doc__}" for name, function in EXPERIMENTS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("experiments", nargs="+", choices=EXPERIMENTS, metavar="EXPERIMENT")
    parser.add_argument("--out", type=Path, default=Path("runs/papers"))
    arguments = parser.parse_args()
    lab = Lab(arguments.data, arguments.out)
    for name in arguments.experiments:
        started = time.perf_counter()
        print(f"\n{name}: {EXPERIMENTS[name].__doc__}\n", flush=True)
        EXPERIMENTS[name](lab)
        print(f"\n({time.perf_counter() - started:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
