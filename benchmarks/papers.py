"""The two papers' tables, one command each.

    python benchmarks/papers.py DATA EXPERIMENT...

DATA is laid out as scripts/train_shipped.py says. Finished runs are kept in --out, so a stopped command resumes.
"""

import argparse
import random
import statistics
import time
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from lab import Lab, Variant, interval

from kvqa import Answerer
from kvqa.evaluation.folder import read_run
from kvqa.evaluation.running import Task, evaluate
from kvqa.graphs.scene import RELATIONS
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.graph import Graph
from kvqa.models.encoders import DEFAULT_ENCODER
from kvqa.models.vision import DEFAULT_MODEL, TUNED_MODELS, load_vision_model
from kvqa.perception.photos import read_photo
from kvqa.perception.proposals import merge, question_prompt
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.reasoning.registry import REASONERS
from kvqa.rendering.drawing import render_page
from kvqa.training.loop import Schedule
from kvqa.training.negations import generate_negations
from kvqa.training.perceived import from_photos, from_scenes, perceiver
from kvqa.training.training_set import TrainingSet

EXPERIMENTS = {}
STEPWISE = ("nsm", "xnm")


def experiment(function):
    EXPERIMENTS[function.__name__.replace("_", "-")] = function
    return function


def run(lab, name, answerer, task):
    folder = lab.out / f"{name}-{answerer.fingerprint}"
    return evaluate(answerer, task, folder), read_run(folder).scored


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
    row("MAIL, starter graph", on_photos(lab, "starter"), alone)
    row("MAIL, no proposals", on_photos(lab, "no-proposals", proposals=False), alone)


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
        summary, rows = run(lab, f"scenes-{kind}", Answerer([lab.part], kind), task)
        size = sum(weights.numel() for weights in Checkpoint.load(kind).reasoner.parameters())
        row(f"{kind}: {size:,} parameters, {summary['seconds_per_question']} s a question", rows)


@experiment
def scenes_stepwise(lab):
    """The same for the shipped NSM and XNM."""
    scenes(lab, STEPWISE)


@experiment
def fvqa(lab, kinds=("mail",), splits=range(5)):
    """Table 4: trained anew on each split, beside the same model with the question's words hidden."""
    knowledge = Knowledge.open([lab.data / "fvqa" / "supporting_facts_only.json", lab.part])
    benchmark = lab.benchmark("fvqa")

    def figures(kind, split):
        perceived = from_scenes(benchmark.questions(f"train{split}"), lab.scenes())
        folder = lab.out / f"fvqa-{kind}-{split}"
        if not folder.exists():
            training_set = TrainingSet.with_new_prior(perceived)
            training_set.add(perceived, knowledge.commonsense)
            training_set.train(kind, {}, Schedule(4)).save(folder)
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
    graph = Knowledge.open([lab.data / "fvqa" / "supporting_facts_only.json", lab.part])
    train, test = (from_scenes(lab.benchmark("fvqa").questions(split), lab.scenes()) for split in ("train0", "test0"))

    def compute():
        blind = [each._replace(question=replace(each.question, text="What is it?")) for each in train]
        training_set = TrainingSet.with_new_prior(blind)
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
def layers(lab):
    """Table 5."""
    lab.table({"3 layers": Variant()} | {f"{n} layers": Variant(settings={"layers": n}) for n in (2, 4, 5, 6)})


@experiment
def medium_loss(lab):
    """Table 6."""
    others = {f"λ = {weight:g}": Variant(settings={"medium_weight": weight}) for weight in (0, 1e-5, 1e-4, 1e-2, 1e-1)}
    lab.table({"λ = 0.001": Variant()} | others)


@experiment
def fusion(lab):
    """Table 8."""
    lab.table({"MAIL": Variant(), "no medium fusion": Variant(settings={"exchange": "never"})})


@experiment
def knowledge(lab):
    """What the paper lacks: no knowledge graph, and a shuffled one."""
    lab.table({name: Variant(graph=name) for name in ("conceptnet", "none", "shuffled")})


@experiment
def seeds(lab):
    """The spread from seed to seed."""
    lab.table({f"seed {seed}": Variant(seed=seed) for seed in range(3)})


@experiment
def encoders(lab):
    """RoBERTa-large, as in the paper, against the default."""
    lab.table({name: Variant(encoder=name) for name in (DEFAULT_ENCODER, "FacebookAI/roberta-large")})


@experiment
def gallery(lab):
    """Figure 3 and Table 11: single- and multi-hop cases, drawn with and without medium fusion."""
    training_set, _ = lab.graphs("conceptnet", None)
    answerers = {
        name: Answerer([lab.part], training_set.train("mail", settings, Schedule(lab.epochs)), proposals=False)
        for name, settings in (("with", {}), ("without", {"exchange": "never"}))
    }
    perceived, shown = perceived_photos(lab, "okvqa", "val"), Counter()
    print("| Hops | Question | Accepted | With fusion | Without | Page |\n|---|---|---|---|---|---|")
    for question, scene, _ in random.Random(0).sample(perceived, len(perceived)):
        first = answerers["with"].ask(scene, question.text)
        if first.source != "knowledge":
            continue
        hops = "single" if first.answer in (first.evidence[0].head, first.evidence[0].tail) else "multi"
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


@experiment
def augmentation(lab):
    """NSM and XNM with neither, either and both augmentations."""
    for kind in STEPWISE:
        switches = {"neither": (False, False), "queries": (True, False), "attention": (False, True)}
        names = ("query_augmentation", "attention_augmentation")
        variants = {f"{kind}, {n}": Variant(kind, dict(zip(names, on, strict=True))) for n, on in switches.items()}
        lab.table(variants | {f"{kind}, both": Variant(kind)})


@experiment
def distance(lab):
    """The supplement's Tables 4 and 5."""
    for kind in STEPWISE:
        lab.table(
            {f"{kind}, L_d = 3": Variant(kind)}
            | {f"{kind}, L_d = {n}": Variant(kind, {"distance": n}) for n in (1, 2, 4, 5)}
        )


@experiment
def eta_corners(lab, values=(0, 1)):
    """The corners of the supplement's Tables 2 and 3, and its best cell."""
    for kind in STEPWISE:
        cells = {
            f"{kind}, η = {v}, {e}": Variant(kind, {"eta_visual": v, "eta_external": e})
            for v, e in product(values, values)
        }
        lab.table({f"{kind}, η = 0.6, 0.8": Variant(kind)} | cells)


@experiment
def eta_grid(lab):
    """All 36 cells."""
    eta_corners(lab, (0, 0.2, 0.4, 0.6, 0.8, 1))


def main():
    listing = "\n".join(f"  {name:15}{function.__doc__}" for name, function in EXPERIMENTS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("experiments", nargs="+", choices=EXPERIMENTS, metavar="EXPERIMENT")
    parser.add_argument("--out", type=Path, default=Path("runs/papers"))
    parser.add_argument("--trained", type=int, default=2000, help="training questions for each variant of a sweep")
    parser.add_argument("--tested", type=int, default=1500, help="OK-VQA val questions for each variant of a sweep")
    parser.add_argument("--epochs", type=int, default=2)
    arguments = parser.parse_args()
    lab = Lab(arguments.data, arguments.out, arguments.trained, arguments.tested, arguments.epochs)
    for name in arguments.experiments:
        started = time.perf_counter()
        print(f"\n{name}: {EXPERIMENTS[name].__doc__}\n", flush=True)
        EXPERIMENTS[name](lab)
        print(f"\n({time.perf_counter() - started:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
