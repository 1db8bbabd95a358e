"""XNM's eight modules (Shi, Zhang and Li 2019; Table 1 of the augmentation paper's supplement).

Attention is [N], each value between 0 and 1, so that the logic holds. Queries and outputs are [2B, D].
"""

import torch
from torch import Tensor, nn

from kvqa.reasoning.stepwise.joint import Joint, mlp


def attend(joint: Joint, keys: Tensor, query: Tensor, likeness: Tensor) -> Tensor:
    """α_i = sigmoid(k_i · q + likeness_i). keys: [N, D]."""
    return ((keys * joint.at_nodes(query)).sum(1) + likeness).sigmoid()


def relate(joint: Joint, attention: Tensor, query: Tensor) -> tuple[Tensor, Tensor]:
    """Aᵀα / max(1, its graph's largest), with A_ij = sigmoid(e_ij · q); and the flow along each edge."""
    arrived, flow = joint.carry(attention, (joint.edges * joint.at_edges(query)).sum(1).sigmoid())
    return joint.relative(arrived, floor=1), flow


def and_(first: Tensor, second: Tensor) -> Tensor:
    return torch.minimum(first, second)


def or_(first: Tensor, second: Tensor) -> Tensor:
    return torch.maximum(first, second)


def not_(attention: Tensor) -> Tensor:
    return 1 - attention


class Compare(nn.Module):
    """MLP(h¹ − h²), each h being the attended nodes' state."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp: nn.Module = mlp(width, width, width)

    def forward(self, joint: Joint, first: Tensor, second: Tensor) -> Tensor:
        return self.mlp(joint.pool(first) - joint.pool(second))


class Exist(nn.Module):
    """MLP(log(1 + Σα)). The logarithm lets one MLP serve graphs of three nodes and of three hundred."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp: nn.Module = mlp(1, width, width)

    def forward(self, joint: Joint, attention: Tensor) -> Tensor:
        return self.mlp(joint.total(attention).log1p()[:, None])


class Describe(nn.Module):
    """Σ_k softmax(Wq)_k M_k Σ_i α_i h_i: the query chooses among K aspects of the attended nodes."""

    def __init__(self, width: int, aspects: int = 4) -> None:
        super().__init__()
        self.choose, self.aspects = nn.Linear(width, aspects), nn.Linear(width, aspects * width, bias=False)

    def forward(self, joint: Joint, attention: Tensor, query: Tensor) -> Tensor:
        aspects = self.aspects(joint.pool(attention)).unflatten(1, (-1, query.shape[1]))
        return (self.choose(query).softmax(1)[..., None] * aspects).sum(1)
