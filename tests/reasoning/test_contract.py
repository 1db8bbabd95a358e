"""What every reasoner must do."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from kvqa.reasoning.batch import collate
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.reasoning.registry import REASONERS, as_published, build_reasoner
from kvqa.reasoning.targets import Targets
from kvqa.retrieval.prior import AnswerPrior
from kvqa.retrieval.ranker import FactRanker
from kvqa.training.examples import Example
from kvqa.training.loop import Schedule, best_nodes, fit

FACTS = ["cup holds coffee", "coffee HasA caffeine", "tea HasA caffeine", "tea IsA drink", "spoon NotMadeOf tea"]
NODES = ["cup", "coffee", "caffeine", "tea", "drink", "spoon", "alone"]
SEEN = "cup next_to spoon; cup at_location table"
QUESTION = "What in this hot brown morning drink keeps you awake?"

pytestmark = pytest.mark.parametrize("kind", list(REASONERS))


def build(kind, encoder):
    """Weights are moved off their starting values, so that no part is idle."""
    torch.manual_seed(0)
    reasoner = build_reasoner(kind, encoder.size, {})
    with torch.no_grad():
        for weights in reasoner.parameters():
            weights += 0.05 * torch.randn_like(weights)
    return reasoner.eval()


@pytest.fixture
def questions(encoded):
    return {
        "whole": encoded(QUESTION, ";".join(FACTS), SEEN, NODES),
        "no facts": encoded("Which is not a drink?", "", SEEN, NODES),
        "no scene": encoded("What is this?", ";".join(FACTS)),
        "no mediums": encoded("Who barks?", "dog CapableOf bark", SEEN),
        "one node": encoded("?", nodes=["yes"]),
    }


@pytest.mark.parametrize("case", ["whole", "no facts", "no scene", "no mediums", "one node"])
def test_scores_and_gradients_are_finite_throughout_training(kind, case, questions, encoder):
    reasoner, item = build(kind, encoder), questions[case]
    batch = collate([item], encoder)
    reasoning = reasoner(batch)
    assert reasoning.logits.shape == (len(item.concepts.nodes),)
    assert reasoning.logits.isfinite().all()
    targets = Targets(torch.eye(len(item.concepts.nodes))[0], batch.concepts.owner, torch.tensor([False]))
    for progress in (0.1, 0.5, 0.9):
        reasoner.train().zero_grad()
        reasoner.objective(batch, targets, progress).backward()
        gradients = [weights.grad for weights in reasoner.parameters() if weights.grad is not None]
        assert gradients
        assert all(gradient.isfinite().all() for gradient in gradients)


def test_batching_changes_no_score(kind, questions, encoder):
    reasoner = build(kind, encoder)
    alone = [reasoner(collate([item], encoder)) for item in questions.values()]
    together = reasoner(collate(list(questions.values()), encoder))
    assert_close(together.logits, torch.cat([each.logits for each in alone]), atol=1e-4, rtol=1e-4)


@settings(max_examples=8)
@given(nodes=st.permutations(NODES), facts=st.permutations(FACTS))
def test_the_order_of_nodes_and_facts_does_not_matter(kind, encoded, encoder, nodes, facts):
    reasoner = build(kind, encoder)
    plain = reasoner(collate([encoded(QUESTION, ";".join(FACTS), SEEN, NODES)], encoder)).logits
    shuffled = reasoner(collate([encoded(QUESTION, ";".join(facts), SEEN, nodes)], encoder)).logits
    assert_close(shuffled, plain[[NODES.index(node) for node in nodes]], atol=1e-4, rtol=1e-4)


def test_as_published_it_sees_no_added_feature(kind, questions, encoder):
    ours, published = (build_reasoner(kind, encoder.size, own).eval() for own in ({}, as_published(kind)))
    batch = collate([questions["whole"]], encoder)
    before = ours(batch).logits, published(batch).logits
    for graphs in (batch.scene, batch.concepts):
        graphs.features.normal_()
        graphs.edge_features.normal_()
    assert not torch.equal(ours(batch).logits, before[0])
    assert torch.equal(published(batch).logits, before[1])


def test_it_learns_a_task_that_only_the_facts_can_solve(kind, encoded, encoder):
    """The same question and nodes have either answer, according to the facts."""
    examples = []
    for right, wrong in (("red", "blue"), ("blue", "red")):
        for relation, other in (("inside", "outside"), ("outside", "inside")):
            nodes, facts = ["box", "red", "blue"], f"box {relation} {right}; box {other} {wrong}"
            item = encoded(f"What colour is its {relation}", facts, "box next_to wall", nodes)
            examples.append(Example(item, np.array([node == right for node in nodes], np.float32)))
    reasoner = build_reasoner(kind, encoder.size, {})
    fit(reasoner, examples, encoder, Schedule(epochs=80, learning_rate=4e-3))
    assert best_nodes(reasoner, examples, encoder) == [example.scores.argmax() for example in examples]


def test_a_saved_reasoner_gives_the_same_scores(kind, questions, encoder, tmp_path):
    reasoner = build(kind, encoder).half().float()  # Checkpoints hold half precision.
    Checkpoint(
        reasoner, AnswerPrior(["tea"], encoder.size), FactRanker(), kind, {}, encoder.name, encoder.size, []
    ).save(tmp_path)
    batch = collate(list(questions.values()), encoder)
    assert torch.equal(Checkpoint.load(tmp_path).reasoner(batch).logits, reasoner(batch).logits)
