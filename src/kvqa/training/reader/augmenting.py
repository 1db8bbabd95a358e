"""More examples from the written ones: flags turned round, and questions with two parts."""

import random
import re
from dataclasses import replace

from kvqa.querying.vocabulary import Comparator, Content, Operation, Reach, Source
from kvqa.text.words import spoken
from kvqa.training.reader.wordings import Domain, Wording

_FREE = re.compile(r"(?:is )?(.+?)[ -]free\??|no (.+)")
_CONTAINS = re.compile(r"(?:contains|has) (.+?)\??")
_OPPOSITE = {Comparator.YES: Comparator.NO, Comparator.NO: Comparator.YES}
_PAIRS = (
    "What are its {} and {}?",
    "{} and {} please",
    "How much {} and {} does it have?",
    "Tell me the {} and the {}",
)


def turned_round(domain: Domain, rng: random.Random) -> Domain:
    """The domain with some flags renamed, often to their opposites: `Soy free` to `Soy`, `Leased` to `Not leased`.

    The same questions then have the other answers, so polarity cannot be learned from the question alone.
    """
    headings, turned = dict(domain.headings), set()
    for key, heading in domain.headings.items():
        if heading.content != Content.FLAG:
            continue
        header = spoken(heading.header)
        if free := _FREE.fullmatch(header):
            forms = [(form.format(free[1] or free[2]), True) for form in ("contains {}", "has {}", "{}")]
        elif contains := _CONTAINS.fullmatch(header):
            forms = [(f"{contains[1]} free", True), (f"no {contains[1]}", True), (contains[1], False)]
        else:
            forms = [(f"not {header.removeprefix('is ')}", True)] if rng.random() < 0.04 else []
        if forms and rng.random() < 0.4:
            renamed, opposite = rng.choice(forms)
            headings[key] = heading._replace(header=renamed)
            turned |= {key} if opposite else set()

    def relabelled(wording: Wording) -> Wording:
        if wording.tested in turned and wording.comparator in _OPPOSITE:
            return replace(wording, comparator=_OPPOSITE[wording.comparator])
        return wording

    return replace(domain, headings=headings, wordings=list(map(relabelled, domain.wordings)))


def with_two_parts(domain: Domain, rng: random.Random) -> Domain:
    """The domain with one more question, which asks for two columns."""
    simple = [
        each
        for each in domain.wordings
        if each.source == Source.RECORDS and each.operation in (Operation.CELL, Operation.TEST)
        if not each.spans and each.targets[0] in domain.headings
    ]
    if len({each.targets for each in simple}) < 2:
        return domain
    first = rng.choice(simple)
    second = rng.choice([each for each in simple if each.targets != first.targets])
    headings = [domain.headings[each.targets[0]] for each in (first, second)]
    if rng.random() < 0.7 and all(each.reach == Reach.OWN and each.content != Content.FLAG for each in headings):
        text = rng.choice(_PAIRS).format(*(spoken(each.header).split(" (")[0] for each in headings))
    else:
        text = first.text.rstrip("?. ") + rng.choice((" and ", ", and ", "? ", "? And ")) + second.text
    return replace(domain, wordings=[*domain.wordings, Wording(text, first.targets + second.targets, Source.RECORDS)])
