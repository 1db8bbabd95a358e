from math import exp, log

import pytest
import torch

from kvqa.reasoning.stepwise.nsm import Relevance, transition

ATTENTION = torch.tensor([0.5, 0.5, 0.6, 0.3, 0.1])
NODE_SCORES = torch.tensor([1.0, 3, 1, 1, 2]).log()
EDGE_SCORES = torch.tensor([0, log(3), -log(3), 0])  # Relevance 1/2, 3/4, 1/4 and 1/2.


def step(joint, relating):
    return [part.tolist() for part in transition(joint, ATTENTION, NODE_SCORES, EDGE_SCORES, torch.tensor(relating))]


def test_remaining_attention_is_one_softmax_for_each_graph(joint):
    attention, flow = step(joint, [0.0, 0.0])
    assert attention == pytest.approx([1 / 4, 3 / 4, 1 / 4, 1 / 4, 1 / 2])
    assert flow == [0, 0, 0, 0]


def test_influx_follows_relevant_edges_from_attended_nodes(joint):
    attention, flow = step(joint, [1.0, 1.0])
    assert flow == pytest.approx([1 / 2, 3 / 4, 1 / 4, 1 / 4])
    assert attention == pytest.approx([0, 1, 0, 0.6, 0.4], abs=3e-3)


def test_each_graph_mixes_the_two_by_its_own_instruction(joint):
    assert step(joint, [0.0, 0.5])[0] == pytest.approx([0.25, 0.75, 0.125, 0.425, 0.45], abs=3e-3)


def test_relevance_weighs_the_product_of_instruction_and_state():
    relevance = Relevance(2)
    relevance.weight.data = torch.tensor([1.0, 2])
    score = relevance(torch.tensor([[2.0, -1]]), torch.tensor([[3.0, 1]]))
    assert score.item() == pytest.approx(6 + 2 * (exp(-1) - 1))
