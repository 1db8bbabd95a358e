"""One training run, from a benchmark or a questions file to a checkpoint's folder."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any
from zlib import crc32

from kvqa.datasets import open_benchmark
from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge
from kvqa.models.encoders import DEFAULT_ENCODER
from kvqa.models.vision import DEFAULT_MODEL
from kvqa.perception.recorded import read_scenes
from kvqa.reasoning.checkpoint import FILE, Checkpoint
from kvqa.reasoning.registry import as_published, build_reasoner
from kvqa.retrieval.concepts import Budget
from kvqa.training.card import write_card
from kvqa.training.loop import Schedule
from kvqa.training.perceived import PerceivedQuestion, from_photos, from_scenes, perceiver
from kvqa.training.training_set import TrainingSet
from kvqa.training.trust import calibrate

# With --calibrate, one photo in this many is kept for fitting the trust, which has few weights.
_HOLD_OUT_EVERY = 4
# The share of the usual learning rate in fine-tuning, so that a few questions do not erase what was learned.
_FINE_TUNING_RATE = 1 / 8


@dataclass(frozen=True)
class Plan:
    """The arguments of `kvqa train`, whose help describes them."""

    benchmark: str
    data: Path | None = None
    images: Path | None = None
    scenes: Sequence[Path] = ()
    split: str | None = None
    limit: int | None = None
    knowledge: Sequence[str] = ("starter",)
    reasoner: str = "mail"
    settings: dict[str, Any] = field(default_factory=dict)
    prior: bool = True
    as_published: bool = False
    start_from: str | None = None
    encoder: str = DEFAULT_ENCODER
    model: str | None = None
    generated: int = 0
    calibrate: bool = False
    epochs: int = Schedule.epochs
    seed: int = 0


def _perceive(plan: Plan) -> list[PerceivedQuestion]:
    benchmark = open_benchmark(plan.benchmark, plan.data)
    split = plan.split or {"val": "train", "test0": "train0"}.get(benchmark.default_split, benchmark.default_split)
    questions = [each for each in benchmark.questions(split, plan.images) if each.answers or each.scored]
    if not questions:
        raise InputError(f"{plan.benchmark}: no question has answers to learn from")
    if plan.limit is not None:
        questions = random.Random(plan.seed).sample(questions, min(plan.limit, len(questions)))
    if plan.scenes:
        return from_scenes(questions, read_scenes(*plan.scenes))
    return from_photos(questions, perceiver(plan.model, proposals=plan.calibrate))


def train(plan: Plan, out: Path, command: str = "kvqa.training.running.train") -> Checkpoint:
    """Train into the folder `out`. A run that was stopped goes on from its last whole epoch."""
    if (out / FILE).exists() or (out / "README.md").exists():
        raise InputError(f"{out}: already holds a checkpoint or a README.md; name another folder")
    if plan.calibrate and plan.scenes:
        raise InputError("calibrating needs photos, not recorded scenes")
    start = Checkpoint.load(plan.start_from) if plan.start_from else None
    if start and (plan.settings or plan.as_published or not plan.prior):
        raise InputError("a reasoner that starts from a checkpoint keeps that one's settings")
    kind, settings = (start.kind, start.settings) if start else (plan.reasoner, plan.settings)
    settings, prior = (as_published(kind) | settings, False) if plan.as_published else (settings, plan.prior)
    search = build_reasoner(kind, 1, settings).search
    knowledge = Knowledge.open(plan.knowledge)
    if knowledge.catalogue:
        raise InputError(
            f"{', '.join(map(str, plan.knowledge))}: your own tables need no training, as `kvqa ask` reads them "
            "directly; to train over a graph of triples, name a store made with `kvqa knowledge add --commonsense`"
        )
    perceived = _perceive(plan)
    held_out = [
        each
        for each in perceived
        if plan.calibrate and crc32(f"trust{each.question.image}".encode()) % _HOLD_OUT_EVERY == 0
    ]
    left_out = {each.question.uid for each in held_out}
    perceived = [each for each in perceived if each.question.uid not in left_out]
    if not perceived or (plan.calibrate and not held_out):
        raise InputError(f"{plan.benchmark}: too few photos to set a quarter aside")

    if start:
        training_set = TrainingSet.with_prior_of(start)
    else:
        training_set = TrainingSet.with_new_prior(perceived if prior else [], plan.encoder, plan.seed)
        training_set.teach_ranker([(perceived, knowledge.commonsense)], plan.seed)
    training_set.budget = Budget(search=search)
    training_set.add(perceived, knowledge.commonsense)
    training_set.add_negations(plan.generated)
    rate = Schedule.learning_rate * (_FINE_TUNING_RATE if start else 1)
    schedule = Schedule(plan.epochs, learning_rate=rate, seed=plan.seed)
    resume = out / f"unfinished-{sha256(repr((plan, knowledge.fingerprint, perceived)).encode()).hexdigest()[:16]}"
    checkpoint = training_set.train(kind, settings, schedule, resume, start)
    checkpoint.trust = (start or Checkpoint.load("mail")).trust
    if held_out:
        calibrate([checkpoint], knowledge, held_out, plan.model or DEFAULT_MODEL)
    checkpoint.save(out)
    write_card(checkpoint, out, command)
    resume.unlink()
    return checkpoint
