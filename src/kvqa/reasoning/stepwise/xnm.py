"""Explainable Neural Modules (Shi, Zhang and Li 2019) under a learned soft layout. docs/steps.md lists our readings."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kvqa.reasoning.stepwise.joint import Joint, mlp
from kvqa.reasoning.stepwise.memory import Memory
from kvqa.reasoning.stepwise.reasoner import Asked, Move, Stepwise
from kvqa.reasoning.stepwise.xnm_modules import Compare, Describe, Exist, and_, attend, not_, or_, relate

MODULES = ("Attend", "Relate", "And", "Or", "Not", "Compare", "Exist", "Describe")
# Of the stack. In four steps, a third attention can be pushed and still be used.
_DEPTH = 3
# Mixing the modules blurs the stack's pointer, and a softmax this sharp brings it back to one place.
_SHARPNESS = 10
# Lets the controller commit to a module within a few epochs.
_LAYOUT_GAIN = 3
# Layouts start near Attend, Relate, Relate…: no gradient reaches the edges until attention moves along them.
_FIRST_LEANING = 2
# Most nodes are irrelevant, so Attend starts by giving each about a tenth.
_ATTEND_BIAS = -2


@dataclass(frozen=True)
class Stack:
    """A differentiable stack of attentions, which holds at least one."""

    values: Tensor
    """[N, K]."""
    pointer: Tensor
    """[N, K]: a distribution over the places, the same for all nodes of a question."""

    @classmethod
    def of(cls, attention: Tensor) -> "Stack":
        pointer = torch.eye(_DEPTH, device=attention.device)[0].expand(len(attention), -1)
        return cls(attention[:, None] * pointer, pointer)

    def top(self) -> Tensor:
        return (self.values * self.pointer).sum(1)

    def replace(self, attention: Tensor) -> "Stack":
        return Stack(self.values.lerp(attention[:, None], self.pointer), self.pointer)

    def push(self, attention: Tensor) -> "Stack":
        return Stack(self.values, _lowered(self.pointer.flip(1)).flip(1)).replace(attention)

    def pop(self) -> "Stack":
        return Stack(self.values, _lowered(self.pointer))


def _lowered(pointer: Tensor) -> Tensor:
    """One place down; what is at the bottom stays there."""
    return torch.cat([pointer[:, :2].sum(1, keepdim=True), pointer[:, 2:], torch.zeros_like(pointer[:, :1])], 1)


def execute(stack: Stack, weights: Tensor, attended: Tensor, related: Tensor) -> Stack:
    """The mean of the stacks that the modules leave, by their weights, [N, 8]. Output modules leave it as it is."""
    top, rest = stack.top(), stack.pop()
    under = rest.top()
    outcomes = [
        stack.push(attended),
        stack.replace(related),
        rest.replace(and_(top, under)),
        rest.replace(or_(top, under)),
        stack.replace(not_(top)),
        stack,
    ]
    shares = torch.cat([weights[:, :5], weights[:, 5:].sum(1, keepdim=True)], 1).T[..., None]
    values = (shares * torch.stack([outcome.values for outcome in outcomes])).sum(0)
    pointer = (shares * torch.stack([outcome.pointer for outcome in outcomes])).sum(0)
    return Stack(values, (_SHARPNESS * pointer).softmax(1))


def possible(pointer: Tensor) -> Tensor:
    """[B, K] to [B, 8]: how far each module can run without overflowing or underflowing the stack."""
    room, two = 1 - pointer[:, -1], 1 - pointer[:, 0]
    one = torch.ones_like(room)
    return torch.stack([room, one, two, two, one, two, one, one], 1)


class Controller(nn.Module):
    """u_t = W₂[W₁ᵗ q; c_{t−1}],  module logits = MLP(u_t),  c_t = Σ_k softmax_k(w · (u_t ∘ o_k)) o_k

    The o_k are a BiGRU's states at the words.
    """

    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.encoder = nn.GRU(width, width // 2, bidirectional=True)
        self.question = nn.ModuleList(nn.Linear(width, width) for _ in range(steps))
        self.combine, self.layout = nn.Linear(2 * width, width), mlp(width, width, len(MODULES))
        self.start, self.focus = nn.Parameter(torch.zeros(width)), nn.Parameter(torch.ones(width))
        self.leaning = nn.Parameter(_FIRST_LEANING * torch.eye(len(MODULES))[MODULES.index("Relate")].repeat(steps, 1))

    def forward(self, asked: Asked) -> tuple[Tensor, Tensor]:
        """The modules' logits, [T, B, 8], and each step's text, [T, B, D]."""
        words = asked.read(self.encoder)
        text, logits, texts = self.start.expand_as(asked.question), [], []
        for project in self.question:
            state = self.combine(torch.cat([project(asked.question), text], 1))
            text = asked.gather(self.focus * state, words)
            logits.append(self.layout(state))
            texts.append(text + state)
        return _LAYOUT_GAIN * torch.stack(logits) + self.leaning[:, None], torch.stack(texts)


class ModuleNetwork(nn.Module):
    """Every module runs at every step. The first step is Attend, as the stack is empty, and Describe closes."""

    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.controller, self.keys = Controller(width, steps), mlp(width, width, width)
        self.step = nn.Parameter(torch.randn(steps, 1, width))
        self.node_query, self.edge_query = nn.Linear(width, width), nn.Linear(width, width)
        self.compare, self.exist, self.describe = Compare(width), Exist(width), Describe(width)

    def forward(self, joint: Joint, asked: Asked, memory: Memory | None) -> tuple[list[Move], Tensor]:
        layouts, texts = self.controller(asked)
        queries, keys = texts.repeat(1, 2, 1) + asked.queries + self.step, self.keys(joint.nodes)
        output = remembered = torch.zeros_like(queries[0])
        first_nodes = torch.searchsorted(joint.graph, torch.arange(joint.count // 2, device=keys.device))
        moves: list[Move] = []
        for layout, query, likeness in zip(layouts, queries, asked.likeness, strict=True):
            attended = attend(joint, keys, self.node_query(query), likeness + _ATTEND_BIAS)
            if not moves:
                stack, flow = Stack.of(attended), attended.new_zeros(len(joint.head))
                weights = torch.eye(len(MODULES), device=keys.device)[0].expand_as(layout)
            else:
                weights = (layout + possible(stack.pointer[first_nodes]).clamp(min=1e-6).log()).softmax(1)
                both, top = weights.repeat(2, 1), stack.top()
                related, flow = relate(joint, top, self.edge_query(query))
                flow = flow * joint.at_edges(both[:, 1])
                compared = self.compare(joint, top, stack.pop().top())
                outputs = torch.stack([compared, self.exist(joint, top), self.describe(joint, top, query)], 1)
                output = output + (both[:, 5:, None] * outputs).sum(1)
                stack = execute(stack, joint.at_nodes(both), attended, related)
            attention = stack.top()
            if memory is not None:
                shift, remembered = memory(joint, attention, remembered)
                attention = (attention.logit(1e-6) + shift).sigmoid()
                stack = stack.replace(attention)
            moves.append(Move(weights, attention, flow))
        return moves, output + self.describe(joint, attention, queries[-1]) + remembered


class Xnm(Stepwise):
    MODULES = MODULES

    def build(self, width: int, steps: int) -> nn.Module:
        return ModuleNetwork(width, steps)
