import re

import pytest

from kvqa.graphs.scene import RELATIONS
from kvqa.training.negations import generate_negations


@pytest.fixture(scope="module", params=["train", "dev"])
def pairs(request):
    return generate_negations(300, 0, request.param)


def test_a_seed_fixes_the_questions():
    assert generate_negations(20, 1, "dev") == generate_negations(30, 1, "dev")[:20] != generate_negations(20, 2, "dev")


def test_a_negation_picks_the_things_that_lack_the_fact(pairs):
    explicit = 0
    for affirmed, negated in pairs:
        things = {fact.head for fact in affirmed.facts}
        relation, tail = next(
            (relation, tail)
            for _, relation, tail in affirmed.facts
            if tail in affirmed.text and tail in negated.text and not relation.startswith("Not")
            if {fact.head for fact in affirmed.facts if fact[1:] == (relation, tail)} == set(affirmed.answers)
        )
        assert (affirmed.facts, affirmed.scene) == (negated.facts, negated.scene)
        assert 2 <= len(things) <= 4 and things <= set(affirmed.scene.entities)
        assert set(negated.answers) == things - set(affirmed.answers) != set()
        explicit += (negated.answers[0], f"Not{relation}", tail) in negated.facts
    assert 100 < explicit < 200


def test_every_text_is_finished(pairs):
    for question in (question for pair in pairs for question in pair):
        assert not re.search(r"[{}|$%]|\ba [aeiou]", question.text)
        assert {triple.relation for triple in question.scene.triples} <= set(RELATIONS)


def test_dev_holds_out_its_things():
    train, dev = (
        {fact.head for question, _ in generate_negations(300, 0, split) for fact in question.facts}
        for split in ("train", "dev")
    )
    assert train.isdisjoint(dev)
