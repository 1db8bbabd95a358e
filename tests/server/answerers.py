"""What answers in the models' place. The knowledge, the stores and the uploads are real."""

import threading
from copy import copy
from dataclasses import replace

from kvqa.decision.decision import QUERY, Candidate, Identity, Step
from kvqa.errors import ModelError
from kvqa.graphs.facts import Fact
from kvqa.graphs.scene import SceneGraph
from kvqa.querying.inquiry import Shown
from kvqa.rendering.answer import Answer

from ..stand_ins import DECLINED, MAIL, STEPWISE

UNLIKELY = tuple(Candidate(f"unlikely {number}", 0.002) for number in range(5))
SAMPLES = {"drawn": MAIL, "stepwise": STEPWISE, "declined": replace(DECLINED, candidates=UNLIKELY)}


class Reader:
    """Answers a question that holds a header with that cell: of `about`, else of the first thing.

    With "unsure" in it, it hesitates between the first two things. "quote" gives a document's first sentence, and
    `crash` and `down` fail. Any other answer says what was given. While `go` is clear, every question waits.
    """

    def __init__(self, reasoner="mail"):
        self.reasoner, self.asked, self.go = reasoner, [], threading.Event()
        self.go.set()

    def warm_up(self):
        pass

    def using(self, knowledge, reasoner):
        other = copy(self)
        other.knowledge, other.reasoner = knowledge, reasoner or self.reasoner
        return other

    def ask(self, photo, question, choices=(), about=None):
        self.asked.append(question)
        self.go.wait(60)
        if question in ("crash", "down"):
            raise ZeroDivisionError("unforeseen") if question == "crash" else ModelError("the model server is down")
        if question in SAMPLES:
            return SAMPLES[question]
        if question == "quote":
            (text, origin), *_ = self.knowledge.sources[0].contents.documents[0].passage(0).sentences
            return Answer(
                question, text, 0.9, "knowledge", (), (Fact("it", "says", text, "concept", origin),), SceneGraph()
            )
        for table in self.knowledge.catalogue.tables:
            for place, column in enumerate(table.columns):
                if column.header in question:
                    return self._cell(question, table, place, about)
        names = [source.contents.name for source in self.knowledge.sources]
        words = ["{}x{}".format(*photo.image.size), question, self.reasoner, *names, *choices]
        words += ["about", about] if about else []
        return Answer(question, " ".join(words), 0.5, "model", (), (), SceneGraph())

    def _cell(self, question, table, place, about):
        if about:
            shares = {thing.record.row: 1.0 for thing in Shown.called(self.knowledge.catalogue, about).things}
        else:
            shares = {0: 0.5, 1: 0.4} if "unsure" in question else {0: 0.93}
        things = tuple(Identity(table.name(row), table.origin(row), share) for row, share in shares.items())
        cell = table.fact(min(shares), place)
        seen = () if about else (Fact("barcode 4006381333931", "=", "EAN", "scene", things[0].origin),)
        reading = Step(QUERY, f"the {cell.relation} of {cell.head}", "", "", (), ())
        recognised = () if about else tuple(Candidate(thing.name, thing.probability) for thing in things)
        answer = Answer(question, cell.tail, 0.93, "knowledge", (), (cell, *seen), SceneGraph(), None, True, recognised)
        if len(things) > 1:
            answer = replace(answer, answer=None, evidence=(), reason=" or ".join(one.name for one in things) + "?")
        return replace(answer, things=things, steps=(reading,))
