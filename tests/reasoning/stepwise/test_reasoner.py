import pytest
import torch
from torch import nn

from kvqa.errors import InputError
from kvqa.reasoning.batch import collate
from kvqa.reasoning.registry import build_reasoner
from kvqa.reasoning.stepwise.agents import KEEP
from kvqa.reasoning.stepwise.nsm import Nsm
from kvqa.reasoning.stepwise.reasoner import AGENTS_PHASE, Move
from kvqa.reasoning.targets import Targets

FACTS = "pet IsA dog; frisbee near dog; frisbee UsedFor fun; dog CapableOf bark; pet near home"
SEEN = "man holds frisbee; man at_location grass"
both = pytest.mark.parametrize("kind", ["nsm", "xnm"])


def task(item, answer, encoder, copies=1):
    batch = collate([item] * copies, encoder)
    scores = torch.tensor([float(node == answer) for node in item.concepts.nodes] * copies)
    return batch, Targets(scores, batch.concepts.owner, torch.zeros(copies, dtype=torch.bool))


class Lookup(nn.Module):
    """Attends to the node that the query names, so that the best external query is the answer itself."""

    def forward(self, joint, asked, memory):
        moves = [
            Move(torch.ones(joint.count // 2, 1), joint.softmax(8 * like), 0.0 * joint.head) for like in asked.likeness
        ]
        return moves, torch.zeros_like(asked.queries[0])


def test_the_agents_reward_rises_until_they_ask_the_best_query(encoded, encoder):
    item = encoded("Which pet?", FACTS, SEEN)
    batch, targets = task(item, "frisbee", encoder, copies=24)
    reasoner = Nsm(encoder.size, steps=2, eta_external=0.8)
    reasoner.machine = Lookup()
    reasoner.readout.final.data.fill_(1)
    optimiser = torch.optim.Adam(reasoner.parameters(), 2e-3)

    def outcome():
        reasoning = reasoner.eval()(batch)
        return targets.expected(reasoning.logits).mean(), int(reasoning.trace[-1].external[0])

    before, _ = outcome()
    for _ in range(150):
        optimiser.zero_grad()
        reasoner.train().objective(batch, targets, AGENTS_PHASE[0]).backward()
        optimiser.step()
    after, query = outcome()
    assert before < 0.1
    assert after > 0.9
    assert item.concepts.nodes[query] == "frisbee"


@both
@pytest.mark.parametrize(("progress", "agents_learn"), [(0.1, False), (AGENTS_PHASE[0], True), (0.9, False)])
def test_agents_and_reasoner_learn_in_turns(kind, progress, agents_learn, encoded, encoder):
    reasoner = build_reasoner(kind, encoder.size, {})
    reasoner.objective(*task(encoded("Which pet?", FACTS, SEEN), "dog", encoder), progress).backward()
    for name, weights in reasoner.named_parameters():
        assert (weights.grad is not None) == (name.startswith("agents") == agents_learn), name
    assert reasoner.training


@both
def test_the_agents_queries_are_used_only_after_their_phase(kind, encoded, encoder):
    reasoner = build_reasoner(kind, encoder.size, {}).eval()
    given = task(encoded("Which pet?", FACTS, SEEN), "dog", encoder)
    early, late = (reasoner.objective(*given, progress) for progress in (0.1, 0.9))
    for agent in reasoner.agents:
        agent.cosines.data.neg_()
    assert reasoner.objective(*given, 0.1) == early
    assert reasoner.objective(*given, 0.9) != late


@both
@pytest.mark.parametrize("queries", [False, True])
@pytest.mark.parametrize("attention", [False, True])
def test_the_trace_holds_each_steps_queries_and_attention(kind, queries, attention, encoded, encoder):
    item = encoded("What is used to play with a pet?", FACTS, SEEN)
    reasoner = build_reasoner(
        kind, encoder.size, {"query_augmentation": queries, "attention_augmentation": attention}
    ).eval()
    for agent in reasoner.agents:
        agent.cosines.data.neg_()
    trace = reasoner(collate([item], encoder)).trace
    assert [item.words[stage.base] for stage in trace] == ["used", "used", "play", "pet"]
    for stage in trace:
        assert stage.modules[0] in reasoner.MODULES
        assert [len(part) for part in (*stage.nodes, *stage.facts)] == [3, 6, 2, 5]
        assert all(((part >= 0) & (part <= 1)).all() for part in stage.nodes)
    assert any(stage.external != KEEP for stage in trace) == queries
    assert any(stage.visual != KEEP for stage in trace) == queries


@both
@pytest.mark.parametrize("attention", [False, True])
def test_only_memory_lets_the_scene_steer_attention_in_the_concept_graph(kind, attention, encoded, encoder):
    reasoner = build_reasoner(kind, encoder.size, {"attention_augmentation": attention}).eval()
    batch = collate([encoded("Which pet?", FACTS, SEEN)], encoder)
    before = reasoner(batch).trace[-1].nodes[1]
    batch.scene.edge_features.normal_()
    assert torch.equal(reasoner(batch).trace[-1].nodes[1], before) != attention


@both
@pytest.mark.parametrize("queries_only", [False, True])
def test_steps_that_see_only_their_queries_miss_the_rest_of_the_question(kind, queries_only, encoded, encoder):
    settings = {"queries_only": queries_only, "features": False, "query_augmentation": False}
    reasoner = build_reasoner(kind, encoder.size, settings).eval()
    first, second = (reasoner(collate([encoded(f"{word} pet?", FACTS, SEEN)], encoder)) for word in ("Which", "Whose"))
    assert torch.equal(first.logits, second.logits) == queries_only


@pytest.mark.parametrize("settings", [{"eta_visual": 1.5}, {"distance": -1}, {"steps": 1}, {"width": 7}])
def test_impossible_settings_are_refused_by_name(settings):
    with pytest.raises(InputError, match=f": .*{next(iter(settings))}"):
        build_reasoner("xnm", 8, settings)
