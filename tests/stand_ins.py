"""What the tests of the page, the API and batches put in the models' place, and the programs that they need."""

import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import pytest

from kvqa.decision.decision import Candidate, Step
from kvqa.errors import KvqaError, ModelError
from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import SceneGraph, Triple
from kvqa.perception.photos import load_photo
from kvqa.rendering.answer import Answer

MARKUP = '<script>document.title=1</script><img src=x onerror="document.title=1">\'"'


def program(*names):
    """A system program's path. Without it the test is skipped, except in CI."""
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on the PATH")


def _triples(text):
    return tuple(Triple(*part.strip().split("|")) for part in text.split(";"))


def _known(text, origin="starter"):
    return tuple(Fact(*triple, "concept", origin) for triple in _triples(text))


_SCENE = SceneGraph(
    "A small red cup of coffee sits on a matching saucer on a wooden table, with a silver spoon beside it.",
    ("cup", "coffee", "saucer", "table", "spoon", "foam"),
    _triples(
        """cup|has_color|red; cup|holds|coffee; cup|at_location|saucer; cup|made_of|porcelain; saucer|has_color|red;
        saucer|at_location|table; table|made_of|wood; spoon|next_to|cup; spoon|has_color|silver;
        coffee|has_property|hot"""
    ),
)
_CONTEXT = _known(
    """coffee|HasA|caffeine; caffeine|IsA|stimulant; caffeine|CapableOf|keep you awake; coffee|IsA|beverage;
    coffee|MadeOf|coffee bean; coffee bean|AtLocation|brazil; espresso|IsA|coffee;
    coffee|UsedFor|waking up in the morning;
    cup|UsedFor|drinking; cup|AtLocation|kitchen; spoon|UsedFor|stirring; spoon|AtLocation|kitchen; saucer|IsA|dish;
    tea|HasA|caffeine; sugar|AtLocation|coffee"""
)
MAIL = Answer(
    "What in this drink keeps you awake?",
    "caffeine",
    0.81,
    "knowledge",
    tuple(map(Candidate, ("caffeine", "coffee", "sugar", "espresso"), (0.81, 0.11, 0.04, 0.003))),
    (Fact("cup", "holds", "coffee", "scene", "photo"), _CONTEXT[0], _CONTEXT[2]),
    _SCENE,
    calibrated=True,
    mediums=("cup", "coffee", "spoon", "saucer"),
    context=_CONTEXT,
)
DECLINED = replace(
    MAIL,
    question="Who designed this?",
    steps=(Step("query", "the Designer of Espresso Cup No. 4", "", "", (), ()),),
    answer=None,
    reason="The table gives no Designer for Espresso Cup No. 4.",
    candidates=(),
    evidence=(),
    recognised=(Candidate("Espresso Cup No. 4", 0.88), Candidate("Cappuccino Cup No. 7", 0.09)),
    mediums=("Espresso Cup No. 4",),
    context=_known(
        """Espresso Cup No. 4|Capacity (ml)|90; Espresso Cup No. 4|Country of manufacture|Portugal;
        Espresso Cup No. 4|Care instructions for the dishwasher|Top rack only, at no more than 55 °C, no bleach""",
        "tableware.csv:5",
    ),
)
STEPWISE = replace(
    MAIL,
    calibrated=False,
    steps=(
        Step("Find", "this drink", "cup holds coffee", "coffee is a beverage", ("coffee", "cup"), MAIL.evidence[:1]),
        Step("Relate", "what in", "", "coffee has caffeine", ("caffeine", "coffee bean"), MAIL.evidence[1:2]),
        Step("Filter", "keeps you awake", "", "caffeine can keep you awake", ("caffeine",), MAIL.evidence[2:]),
    ),
)
_MARKED = Fact(MARKUP, MARKUP, MARKUP, "concept", MARKUP)
MARKED_UP = Answer(
    MARKUP,
    MARKUP,
    0.5,
    "knowledge",
    (Candidate(MARKUP + "2", 0.1),),
    (_MARKED,),
    SceneGraph(MARKUP, (MARKUP + "3",), (Triple(MARKUP, MARKUP, MARKUP),)),
    recognised=(Candidate(MARKUP, 0.5),),
    mediums=(MARKUP,),
    steps=(Step(MARKUP, MARKUP, MARKUP, MARKUP, (MARKUP,), (_MARKED,)),),
)


class StandIn:
    """`Answerer`'s interface. It reads photos for real, and its answer says what it was given.

    The questions `crash`, `down…`, `die` and `die once` bring about those faults.
    """

    def __init__(self, knowledge=("starter",), reasoner="mail"):
        self.knowledge, self.reasoner = list(knowledge), reasoner
        self.fingerprint = reasoner
        self.asked = []

    def files(self):
        return self.knowledge

    def warm_up(self):
        pass

    def ask(self, photo, question, choices=(), about=None):
        self.asked.append(question)
        width, height = load_photo(photo).image.size
        if question == "crash":
            raise ZeroDivisionError("unforeseen")
        if question.startswith("down"):
            raise ModelError("the model server is down")
        if question == "die" or (question == "die once" and not Path("died").exists()):
            Path("died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        if question == "gpu":
            question += f" {os.environ.get('CUDA_VISIBLE_DEVICES')}"
        text = " ".join([f"{width}x{height}", question, self.reasoner, *self.knowledge, *choices])
        text += f" about {about}" if about else ""
        if question == "declined":
            return DECLINED
        return Answer(question, text, 0.5, "model", (), (), SceneGraph())

    def ask_many(self, requests):
        for request in requests:
            try:
                yield self.ask(*request)
            except KvqaError as error:
                yield error
