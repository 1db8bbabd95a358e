import re
from collections import Counter

import pytest

from kvqa.graphs.scene import RELATIONS
from kvqa.training.generated import generate, generate_negations
from kvqa.training.generated.catalogue import domains
from kvqa.training.generated.table_questions import SHARES


@pytest.fixture(scope="module", params=["train", "dev"])
def split(request):
    return request.param


@pytest.fixture(scope="module")
def questions(split):
    return generate(2000, 0, split)


def of_kind(questions, *kinds):
    found = [question for question in questions if question.kind in kinds]
    assert found
    return found


def test_a_seed_fixes_the_questions():
    assert generate(20, 1, "train") == generate(30, 1, "train")[:20]
    assert [q.question for q in generate(20, 1, "train")] != [q.question for q in generate(20, 2, "train")]
    assert generate_negations(20, 1, "dev") == generate_negations(20, 1, "dev")


def test_kinds_come_in_their_shares(questions):
    counts = Counter(question.kind for question in questions)
    for kind, share in SHARES.items():
        assert 100 * counts[kind] / len(questions) == pytest.approx(share, abs=3)


def test_the_gold_path_leads_from_the_thing_asked_about_to_the_answer(questions):
    for question in of_kind([q for q in questions if q.answers], "one-hop", "two-hop", "named"):
        assert len(question.path) == (2 if question.kind == "two-hop" else 1)
        node = question.named or question.subject
        for step in question.path:
            assert [f.tail for f in question.facts if (f.head, f.relation) == (node, step.relation)] == [step.tail]
            node = step.tail
        assert question.answers == (node,)


def test_a_reverse_question_fits_one_entity(questions):
    for question in of_kind(questions, "reverse"):
        (gold,) = question.path
        assert gold.tail.lower() in question.question.lower()
        assert tuple(f.head for f in question.facts if f[1:] == gold[1:]) == question.answers


def test_gaps_and_unlisted_things_are_declined(questions):
    unlisted = of_kind([q for q in questions if q.subject is None], "one-hop", "two-hop", "identify")
    for question in unlisted + of_kind(questions, "empty-cell", "missing-column"):
        assert question.answers == question.path == ()


def test_an_empty_cell_is_filled_for_a_lookalike(questions):
    for question in of_kind(questions, "empty-cell"):
        theirs = {fact.relation for fact in question.facts if fact.head in question.lookalikes}
        assert theirs - {fact.relation for fact in question.facts if fact.head == question.subject}


def test_a_named_entity_is_in_the_question_and_not_in_the_photo(questions):
    for question in of_kind(questions, "named"):
        assert question.named in question.lookalikes
        assert question.named.lower() in question.question.lower()


def test_the_scene_shows_the_noun_and_hides_the_name(questions):
    for question in questions:
        scene = question.scene
        assert question.noun in scene.entities and question.noun in scene.caption
        assert 5 <= len(scene.triples) <= 10
        assert {triple.relation for triple in scene.triples} <= set(RELATIONS)
        if question.subject not in (None, question.noun):
            assert question.subject not in scene.caption
            assert question.subject in {fact.head for fact in question.facts}


def test_only_some_visible_answers_are_in_the_scene(questions):
    visible = of_kind(questions, "visible")
    assert 0.2 < sum(bool(question.path) for question in visible) / len(visible) < 0.8
    assert all(question.answers[0] in question.guesses for question in visible)


def test_every_text_is_finished(questions):
    for question in questions:
        assert 3 <= len(set(question.guesses)) <= 5
        assert len(set(question.columns)) == len(question.columns)
        for text in (question.question, *question.guesses, *(part for fact in question.facts for part in fact)):
            assert text and not re.search(r"[{}<>|;]|\$(?!\d)|@(?!mail)", text)


def test_dev_holds_out_domains_and_nearly_all_wordings():
    assert {domain.name for domain in domains("train")}.isdisjoint(domain.name for domain in domains("dev"))
    train, dev = (
        {wording for domain in domains(split) for column in domain.own + domain.shared for wording in column.wordings}
        for split in ("train", "dev")
    )
    assert len(dev & train) < 0.03 * len(dev)


def test_a_negation_picks_the_things_that_lack_the_fact(split):
    explicit = 0
    for affirmed, negated in generate_negations(300, 0, split):
        (gold,) = affirmed.path
        things = {fact.head for fact in affirmed.facts}
        having = {fact.head for fact in affirmed.facts if fact[1:] == gold[1:]}
        assert (affirmed.facts, affirmed.scene) == (negated.facts, negated.scene)
        assert 2 <= len(things) <= 4 and things <= set(affirmed.scene.entities)
        assert set(affirmed.answers) == having
        assert set(negated.answers) == things - having != set()
        assert gold.tail in affirmed.question and gold.tail in negated.question
        explicit += bool(negated.path)
    assert 100 < explicit < 200
