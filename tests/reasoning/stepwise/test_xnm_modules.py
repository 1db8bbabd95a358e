from math import log

import torch
from torch import nn, tensor
from torch.testing import assert_close

from kvqa.reasoning.stepwise.xnm_modules import Compare, Describe, Exist, and_, attend, not_, or_, relate

FIRST, SECOND = tensor([1, 0, 0.5, 0.25, 0]), tensor([0.0, 1, 1, 0, 1])
QUERY = tensor([[log(3), 0], [log(3), -log(3)]])


def test_attend_scores_each_node_against_its_own_graphs_query(joint):
    attention = attend(joint, joint.nodes, QUERY, tensor([0, 0, 0, 0, log(4)]))
    assert_close(attention, tensor([0.75, 0.5, 0.9, 0.1, 0.8]))


def test_relate_moves_attention_along_the_edges_that_fit(joint):
    attention, flow = relate(joint, FIRST, QUERY)
    assert_close(flow, tensor([0.75, 0.125, 0.375, 0.1875]))
    assert_close(attention, tensor([0, 0.75, 0, 0.125, 0.5625]))


def test_relate_scales_down_only_the_graph_that_exceeds_one(joint):
    assert_close(relate(joint, torch.ones(5), QUERY)[0], tensor([0, 0.75, 0, 1 / 6, 1]))


def test_and_keeps_what_both_attend_to():
    assert and_(FIRST, SECOND).tolist() == [0, 0, 0.5, 0, 0]


def test_or_keeps_what_either_attends_to():
    assert or_(FIRST, SECOND).tolist() == [1, 1, 1, 0.25, 1]


def test_not_attends_to_the_rest():
    assert not_(FIRST).tolist() == [0, 1, 0.5, 0.75, 1]


def test_compare_reads_the_difference_of_the_attended_states(joint):
    compare = Compare(2)
    compare.mlp = nn.Identity()
    # In the concept graph: (1, 0.5) against the mean of (2, 0) and (1, 1).
    assert_close(compare(joint, FIRST, SECOND), tensor([[1, -1], [-0.5, 0]]))


def test_exist_reads_how_much_attention_each_graph_holds(joint):
    exist = Exist(2)
    exist.mlp = nn.Identity()
    assert_close(exist(joint, FIRST), tensor([[log(2)], [log(1.75)]]))


def test_describe_mixes_the_aspects_that_the_query_asks_for(joint):
    describe = Describe(2, aspects=2)
    describe.choose.weight.data, describe.choose.bias.data = torch.eye(2), torch.zeros(2)
    describe.aspects.weight.data = tensor([[1.0, 0], [0, 1], [0, 1], [1, 0]])  # As it is, and swapped.
    assert_close(describe(joint, FIRST, QUERY), tensor([[0.75, 0.25], [0.95, 0.55]]))
