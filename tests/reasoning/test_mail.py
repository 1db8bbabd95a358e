from math import exp
from types import SimpleNamespace

import pytest
import torch

from kvqa.reasoning.batch import collate
from kvqa.reasoning.mail import AttentionLayer, Mail, medium_discrepancy, swap_mediums
from kvqa.reasoning.targets import Targets


def test_layer_matches_a_case_worked_by_hand():
    """m = e_h + 2·e_r + e_t, a = LeakyReLU(m₀ + c₀), and J is the identity on positive sums."""
    layer = AttentionLayer(2)
    with torch.no_grad():
        for weights in layer.parameters():
            weights.zero_()
        for linear, scale in [
            (layer.head, 1),
            (layer.relation, 2),
            (layer.tail, 1),
            *((j, 1) for j in layer.combine[::2]),
        ]:
            linear.weight += scale * torch.eye(2)
        layer.message_key.weight[0, 0] = layer.question_key.weight[0, 0] = layer.score.weight[0, 0] = 1
        layer.combine[2].bias += 1
    nodes = torch.tensor([[1.0, 0], [0, 1], [2, 2], [7, 7]])
    graphs = SimpleNamespace(
        head=torch.tensor([0, 0, 1, 2]),
        tail=torch.tensor([1, 2, 0, 0]),
        owner=torch.zeros(4).long(),
    )
    relations = torch.tensor([[0.0, 1], [1, 0], [0, 0], [0, 0]])
    updated, attention = layer(nodes, relations, torch.tensor([[-3.0, 9]]), graphs)
    # Node 0 hears (1, 3) and (5, 2), which score LeakyReLU(-2) = -0.02 and 2.
    first = exp(-0.02) / (exp(-0.02) + exp(2))
    assert attention.tolist() == pytest.approx([first, 1 - first, 1, 1])
    expected = [[2 + first + 5 * (1 - first), 1 + 3 * first + 2 * (1 - first)], [2, 3], [6, 5], [7, 7]]
    torch.testing.assert_close(updated, torch.tensor(expected))


def test_only_mediums_are_exchanged_and_both_ways_at_once():
    scene, concept = swap_mediums(torch.tensor([[1], [2]]), torch.tensor([[10], [20], [30]]), torch.tensor([[1], [2]]))
    assert (scene.tolist(), concept.tolist()) == ([[1], [30]], [[10], [20], [2]])


def test_mmd_matches_a_case_worked_by_hand():
    """{0, 1} against {2, 4}: the squared distances across are 1, 4, 9 and 16, so σ² = 4, the lower median."""
    scene, concept, owner = torch.tensor([[0.0], [1]]), torch.tensor([[2.0], [4]]), torch.tensor([0, 0])
    k = {distance: exp(-distance / 8) for distance in (1, 4, 9, 16)}
    expected = (2 + 2 * k[1]) / 4 + (2 + 2 * k[4]) / 4 - 2 * sum(k.values()) / 4
    assert medium_discrepancy(scene, concept, owner, 1) == pytest.approx(expected)
    assert medium_discrepancy(scene, concept, owner, 2) == pytest.approx(expected / 2)
    assert medium_discrepancy(scene, concept, owner, 1, paired=True) == pytest.approx(2 - k[4] - k[9])
    assert medium_discrepancy(scene, scene.flip(0), owner, 1) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("exchange", "reaches"), [("before", True), ("never", False), ("after", False)])
def test_the_scene_reaches_a_concept_only_through_the_exchange(encoder, encoded, exchange, reaches):
    mail = Mail(encoder.size, layers=2, exchange=exchange).eval()
    batches = [collate([encoded("why", "coat UsedFor warmth", f"coat next_to {x}")], encoder) for x in ("snow", "sand")]
    for batch in batches:
        batch.concepts.features.zero_()
    first, second = (mail(batch).logits[1].item() for batch in batches)
    assert (abs(first - second) > 1e-7) == reaches


def test_votes_are_matched_and_alternatives_are_summed():
    targets = Targets(torch.tensor([1, 0.6, 0, 1, 1, 0]), torch.tensor([0, 0, 0, 1, 1, 1]), torch.tensor([False, True]))
    probabilities = torch.tensor([0.5, 0.25, 0.25] * 2)
    expected = torch.tensor([2 ** (1 / 1.6) * 4 ** (0.6 / 1.6), 4 / 3]).log()
    torch.testing.assert_close(targets.losses(probabilities.log()), expected)
