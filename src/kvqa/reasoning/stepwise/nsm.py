"""The Neural State Machine (Hudson and Manning 2019) over both graphs. docs/steps.md lists our readings."""

import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from kvqa.reasoning.encoding import NODE_FEATURES
from kvqa.reasoning.stepwise.joint import Joint, mlp
from kvqa.reasoning.stepwise.memory import Memory
from kvqa.reasoning.stepwise.reasoner import Asked, Move, Stepwise

# The ε of `transition`: it keeps the logarithm finite at a node that no attention reaches.
_LEAST_INFLUX = 1e-3
# Features are mostly near zero, and are added to states of about unit size.
_ATTRIBUTE_GAIN = 4
# Sharpens the scores, so that attention can settle on a few of some two hundred nodes.
_RELEVANCE_GAIN = 2
# Most edges are irrelevant, so they start more closed than open.
_EDGE_BIAS = -1


def transition(
    joint: Joint, attention: Tensor, node_scores: Tensor, edge_scores: Tensor, relating: Tensor
) -> tuple[Tensor, Tensor]:
    """p′ = r′ · influx + (1 − r′) · remaining, each with one softmax a graph. Gives p′, [N], and the flow, [E].

    remaining = softmax(node scores),  influx = softmax(log(ε + Σ p(s′) / max p · sigmoid(score of (s′, s))))

    attention, node_scores: [N]; edge_scores: [E]; relating, which is r′: [2B].
    """
    arrived, flow = joint.carry(joint.relative(attention), edge_scores.sigmoid())
    influx = joint.softmax((arrived + _LEAST_INFLUX).log())
    return joint.softmax(node_scores).lerp(influx, joint.at_nodes(relating)), flow * joint.at_edges(relating)


class Instructions(nn.Module):
    """An LSTM reads the question, and a decoder picks words for each step: r_t = softmax(h_t Vᵀ)V + h_t + q_t."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.encoder, self.decoder = nn.LSTM(width, width), nn.GRUCell(width, width)
        self.start = nn.Parameter(torch.randn(width))

    def forward(self, asked: Asked) -> Tensor:
        """[T, 2B, D]."""
        summary = asked.read(self.encoder).take_along_dim(asked.length[:, None, None] - 1, 1)[:, 0] + asked.question
        state, instructions = self.start.expand_as(summary), []
        for queries in asked.queries:
            state = self.decoder(summary, state)
            instructions.append((asked.gather(state, asked.words) + state).repeat(2, 1) + queries)
        return torch.stack(instructions)


class Relevance(nn.Module):
    """w · ELU(r ∘ x): how well a node or an edge fits an instruction."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(width) / width**0.5)

    def forward(self, instructions: Tensor, states: Tensor) -> Tensor:
        """[N, D], [N, D] to [N]."""
        return elu(instructions * states) @ self.weight


class StateMachine(nn.Module):
    """A node has two properties, its identity and its features; the third kind of instruction is a relation."""

    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.instructions, self.kinds = Instructions(width), nn.Linear(width, 3)
        self.step = nn.Parameter(1 + 0.5 * torch.randn(steps, 1, width))
        self.identity, self.attributes = nn.Linear(width, width, bias=False), mlp(NODE_FEATURES, width, width)
        nn.init.eye_(self.identity.weight)
        self.node_relevance, self.edge_relevance = Relevance(width), Relevance(width)

    def forward(self, joint: Joint, asked: Asked, memory: Memory | None) -> tuple[list[Move], Tensor]:
        identity, attributes = self.identity(joint.nodes), self.attributes(_ATTRIBUTE_GAIN * joint.features)
        attention = joint.softmax(torch.zeros_like(asked.likeness[0]))
        remembered, moves = torch.zeros_like(asked.queries[0]), []
        for instruction, likeness in zip(self.instructions(asked) + self.step, asked.likeness, strict=True):
            kinds = self.kinds(instruction).softmax(1)
            properties = identity * joint.at_nodes(kinds[:, :1]) + attributes * joint.at_nodes(kinds[:, 1:2])
            node_scores = _RELEVANCE_GAIN * self.node_relevance(joint.at_nodes(instruction), properties) + likeness
            edge_scores = _RELEVANCE_GAIN * self.edge_relevance(joint.at_edges(instruction), joint.edges) + _EDGE_BIAS
            attention, flow = transition(joint, attention, node_scores, edge_scores, kinds[:, 2])
            if memory is not None:
                shift, remembered = memory(joint, attention, remembered)
                attention = joint.softmax((attention + 1e-9).log() + shift)
            relating = kinds[joint.count // 2 :, 2]
            moves.append(Move(torch.stack([1 - relating, relating], 1), attention, flow))
        return moves, joint.pool(attention) + remembered


class Nsm(Stepwise):
    """A step is called Relate when the influx outweighs the remaining attention in the concept graph."""

    MODULES = ("Attend", "Relate")

    def build(self, width: int, steps: int) -> nn.Module:
        return StateMachine(width, steps)
