from math import atanh, sqrt

import pytest
import torch

from kvqa.reasoning.stepwise.memory import Memory

ATTENTION = torch.tensor([0.8, 0.2, 0.5, 0.25, 0.25])


@pytest.fixture
def blank():
    memory = Memory(2)
    for weights in memory.parameters():
        weights.data.zero_()
    return memory


def test_each_graph_reads_what_the_other_attended_to(joint, blank):
    for write, read in zip(blank.write, blank.read, strict=True):
        write.weight_ih.data[4:] = atanh(0.5) * torch.eye(2)  # A GRU at rest keeps half of tanh(W x).
        read.weight.data[:, 2:] = sqrt(2) * torch.eye(2)
    shift, memory = blank(joint, torch.tensor([0.0, 1, 1, 0, 0]), torch.zeros(2, 2))
    assert memory.flatten().tolist() == pytest.approx([0, 0.25, 0.4, 0])
    assert shift.tolist() == pytest.approx([0.4, 0, 0, 0.5, 0.25])


def test_earlier_steps_are_remembered(joint, blank):
    assert blank(joint, ATTENTION, torch.tensor([[2.0, 4], [6, 8]]))[1].tolist() == [[1, 2], [3, 4]]


def test_a_medium_is_drawn_to_by_its_twins_attention(joint, blank):
    blank.twin.data = torch.tensor([[3.0], [2.0]])
    assert blank(joint, ATTENTION, torch.zeros(2, 2))[0].tolist() == pytest.approx([0, 3, 0.5, 0, 0])
