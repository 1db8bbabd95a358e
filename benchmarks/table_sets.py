"""The question sets on users' own knowledge, and how their answers are marked. DATA/README.md describes them."""

import csv
import json
import re
import tempfile
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from zlib import crc32

import manual_questions
from saving import converted

from kvqa.datasets.matching import plain, plain_words
from kvqa.home import DATA
from kvqa.training.reader.wordings import is_held_out

HERE = Path(__file__).parent
RIGHT, WRONG, DECLINED = "right", "wrong", "declined"
_NUMBER_WITH_UNIT = re.compile(r"[$€£]?(-?[\d.,]+)(?: \S+)?")


@dataclass(frozen=True)
class Case:
    id: str
    group: str
    """What is left out together when fitting: a workplace, or a set."""
    knowledge: tuple
    photo: Path
    question: str
    answers: list
    """Empty where the right reply is a refusal."""
    kind: str = ""
    match: str = "exact"
    entity: str | None = None
    about: str | None = None
    column: str = ""
    """The header of the column that a lookup asks for, if there is one."""

    def accepts(self, text, evidence):
        if self.match == "column":
            return bool(evidence) and evidence[0].relation in self.answers
        if self.match == "set":
            return set(map(plain, text.split("; "))) == set(map(plain, self.answers))
        if self.match == "contains":
            return len(text.split()) <= 30 and any(plain(phrase) in plain(text) for phrase in self.answers)
        # A number carries its header's unit, which the accepted forms may leave out.
        forms = [text, *(number.groups() if (number := _NUMBER_WITH_UNIT.fullmatch(text)) else ())]
        return any(
            plain_words(form) == plain_words(one) or plain(form) == plain(one) for form in forms for one in self.answers
        )

    def mark(self, answer):
        """A refusal is right where there is no answer. In `attributes`, so is one that shows the right cell."""
        if answer.answer is not None:
            return RIGHT if self.accepts(answer.answer, answer.evidence) else WRONG
        shows_it = self.match == "column" and self.accepts("", answer.evidence)
        return RIGHT if shows_it or not self.answers else DECLINED


def _lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def workplaces(data, folder=None, notes=True):
    for place in sorted(path for path in (folder or data / "workplaces").iterdir() if path.is_dir()):
        knowledge = (*sorted(place.glob("*.csv")), *([place / "notes"] if notes and (place / "notes").is_dir() else []))
        for q in _lines(place / "questions.jsonl"):
            photo, extra = data / "coco" / q["image"], {key: q[key] for key in ("kind", "match", "entity")}
            column = q["columns"][-1].partition(":")[2] if q["columns"] else ""
            yield Case(q["id"], place.name, knowledge, photo, q["question"], q["answers"], column=column, **extra)


def passages(data, suffix):
    """The workplaces' passage questions, with their notes saved as another type of file."""
    out = Path(tempfile.mkdtemp(prefix="kvqa-notes-"))
    saved = cache(lambda notes: converted(notes, suffix, out))
    for case in workplaces(data):
        if case.kind == "passage":
            yield replace(case, knowledge=(*case.knowledge[:-1], saved(case.knowledge[-1])))


def attributes(data, part):
    """Each product is a table of one thing, called Product. `part` is `test`, or `dev` for the held-out products."""
    folder = Path(tempfile.gettempdir()) / "kvqa-attributes"
    folder.mkdir(exist_ok=True)
    for q in _lines(data / "attributes" / "questions.jsonl"):
        if q["id"].startswith(part) and (part == "test" or is_held_out(q["row"])):
            table = folder / f"{crc32(json.dumps(q['row']).encode())}" / "products.csv"
            table.parent.mkdir(exist_ok=True)
            with table.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([["name", *q["row"]], ["Product", *q["row"].values()]])
            photo, kind = DATA / "samples" / "cat.jpg", "cell" if q["columns"] else "decline"
            yield Case(
                q["id"],
                "attributes",
                (table,),
                photo,
                q["question"],
                q["columns"],
                kind,
                "column",
                about="Product",
                column="".join(q["columns"]),
            )


def grocery(data):
    shop = data / "grocery"
    for q in _lines(shop / "questions.jsonl"):
        knowledge = shop / "catalogue.csv", shop / "countries.csv"
        yield Case(
            q["id"],
            "grocery",
            knowledge,
            shop / q["image"],
            q["question"],
            q["answers"],
            q["kind"],
            entity=q["entity"],
            column=q["facts"][-1][1] if q["facts"] else "",
        )


def things(data):
    for folder in sorted((data / "things").iterdir()):
        for q in _lines(folder / "questions.jsonl"):
            kind = f"{folder.name}, {q['kind']}"
            yield Case(
                q["id"], folder.name, (folder / "table.csv",), folder / q["image"], q["question"], q["answers"], kind
            )


def hard_cases(data):
    """Those with knowledge of their own. Some accepted answers are paraphrases, so read the wrong ones."""
    folder = data / "hard-cases"
    for q in _lines(folder / "questions.jsonl"):
        if knowledge := tuple(one if one == "starter" else folder / one for one in q["knowledge"]):
            yield Case(
                q["id"], "hard", knowledge, folder / q["image"], q["question"], q["answers"], q["id"][0], "contains"
            )


def exports():
    folder = HERE.parent / "tests" / "cases" / "exports"
    for q in _lines(folder / "questions.jsonl"):
        knowledge = tuple(folder / name for name in q["knowledge"])
        yield Case(q["id"], "exports", knowledge, DATA / "samples" / q["sample"], q["question"], q["answers"])


def manuals(split):
    for number, (sources, thing, text, answers) in enumerate(manual_questions.manuals(split)):
        photo, kind = DATA / "samples" / "cat.jpg", "passage" if answers else "decline"
        yield Case(f"manuals-{number}", "manuals", sources, photo, text, list(answers), kind, "contains", about=thing)


SETS = {
    "workplaces": lambda data: (case for case in workplaces(data, notes=False) if case.kind != "passage"),
    "workplaces-with-notes": workplaces,
    **{f"workplaces-passages-{kind}": partial(passages, suffix=kind) for kind in ("md", "pdf", "docx")},
    "more-workplaces": lambda data: workplaces(data, HERE / "workplaces" / "development"),
    "new-workplaces": lambda data: workplaces(data, HERE / "workplaces" / "test"),
    "attributes-dev": lambda data: attributes(data, "dev"),
    "attributes-test": lambda data: attributes(data, "test"),
    "grocery": grocery,
    "manuals-dev": lambda data: manuals("development"),
    "manuals": lambda data: manuals("test"),
    "things": things,
    "hard-cases": hard_cases,
    "exports": lambda data: exports(),
}
