"""What NSM and XNM share: augmented queries in, steps of attention, scored nodes and a trace out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from kvqa.graphs.coupled import PRIOR_RANGE
from kvqa.reasoning.base import QUESTION_GAIN, TEXT_GAIN, Reasoner, Reasoning, Stage
from kvqa.reasoning.batch import Batch, Graphs, group_log_softmax, group_sum
from kvqa.reasoning.encoding import EdgeFeature
from kvqa.reasoning.stepwise.agents import KEEP, Agent, Choice, Source, base_queries, node_cosines, reward
from kvqa.reasoning.stepwise.joint import Joint, JointInput
from kvqa.reasoning.stepwise.memory import Memory
from kvqa.reasoning.targets import Targets

AGENTS_PHASE = (0.4, 0.6)
"""The part of the training in which the agents learn and the reasoner is frozen."""
# Keeps the logarithm of attention finite, and bounds what a node loses by having none.
_LEAST_ATTENTION = 1e-4
# Brings those logarithms, which reach -9, near the range of the other inputs.
_LOG_SCALE = 4
# Added to the flow into a node, so that a trickle does not count like a stream once it is normalised.
_FLOW_SMOOTHING = 0.1
# The edges by which attention arrived are averaged, which shrinks them beside the node's own state.
_ARRIVED_GAIN = 2
# The weight of a node's cosine with the query is learned as a fifth of itself, so that it moves five times as fast.
_LIKENESS_GAIN = 5
# An agent only picks one word a step, and learns in a short share of the training.
_AGENT_WIDTH = 32
# Without a loss on the final attention, the readout learns to answer alone and the trace ends far from the answer.
_ATTENTION_LOSS = 0.3
# And without one on the last flow, attention jumps to the answer and no fact leads there.
_FLOW_LOSS = 0.3
# A third loss draws the final attention to the reasoner's own answer, right or not, with its scores sharpened.
_AGREEMENT_LOSS, _SHARPENING = 0.6, 4
# Without a reward for entropy, the agents settle on keeping every word before they have found the better ones.
_ENTROPY = 0.05


@dataclass(frozen=True)
class Asked:
    """The questions, as the steps read them."""

    question: Tensor
    """[B, D]."""
    words: Tensor
    """[B, W, D]."""
    length: Tensor
    """[B]."""
    queries: Tensor
    """[T, 2B, D]: each step's visual queries, then its external queries."""
    likeness: Tensor
    """[T, N]: what a node's cosine with the step's query adds to its relevance."""

    def read(self, network: nn.RNNBase) -> Tensor:
        """[B, W, D]: a recurrent network's state at each word."""
        packed = pack_padded_sequence(self.words, self.length.cpu(), batch_first=True, enforce_sorted=False)
        return pad_packed_sequence(network(packed)[0], batch_first=True)[0]

    def gather(self, keys: Tensor, values: Tensor) -> Tensor:
        """[B, D]: softmax(key · values) values, over each question's own words. keys: [B, D]; values: [B, W, D]."""
        past = torch.arange(values.shape[1], device=values.device) >= self.length[:, None]
        weights = (values * keys[:, None]).sum(2).masked_fill(past, -torch.inf).softmax(1)
        return (weights[..., None] * values).sum(1)


@dataclass(frozen=True)
class Move:
    """What one step did."""

    weights: Tensor
    """[B, len(MODULES)]."""
    attention: Tensor
    """[N], after augmentation."""
    flow: Tensor
    """[E]."""


class Readout(nn.Module):
    """z_i = λ log α_T(i) + MLP(h_i + W[retrieved; question] + W′ α_1…T(i) + the edges by which attention reached i)."""

    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.context, self.history = nn.Linear(3 * width, width), nn.Linear(2 * steps, width, bias=False)
        self.hidden, self.score = nn.Linear(2 * width, 2 * width), nn.Linear(2 * width, 1)
        self.final = nn.Parameter(torch.tensor(0.5))

    def forward(self, joint: Joint, moves: Sequence[Move], flow: Tensor, context: Tensor) -> Tensor:
        """flow: [E], summed over the steps; context: [B, 3D]. Gives [N]."""
        size = len(joint.nodes)
        attention = torch.stack([joint.relative(move.attention) for move in moves], 1)
        logs = (attention + _LEAST_ATTENTION).log()
        arrived = group_sum(flow[:, None] * joint.edges, joint.tail, size)
        arrived = arrived / (group_sum(flow, joint.tail, size)[:, None] + _FLOW_SMOOTHING)
        state = joint.nodes + joint.at_nodes(self.context(context).repeat(2, 1))
        state = state + self.history(torch.cat([attention, logs / _LOG_SCALE], 1))
        scores = self.score(leaky_relu(self.hidden(torch.cat([state, _ARRIVED_GAIN * arrived], 1))))[:, 0]
        return scores + self.final * logs[:, -1]


def _astray(graphs: Graphs, targets: Targets, flow: Tensor) -> Tensor:
    """[B]: −log of the share of the flow, [2M], that reaches the answer, each edge counting by its rank there."""
    owner, worth, count = graphs.owner[graphs.tail], targets.scores[graphs.tail], len(targets.any_of)
    leads = PRIOR_RANGE * graphs.edge_features[:, [EdgeFeature.LEADS_TO_TAIL, EdgeFeature.LEADS_TO_HEAD]].T.flatten()
    worth = worth * group_log_softmax(leads + (worth + 1e-9).log(), owner, count).exp()
    arrived, total, possible = (group_sum(part, owner, count) for part in (flow * worth, flow, worth))
    return (possible > 0) * ((total + _LEAST_ATTENTION).log() - (arrived + _LEAST_ATTENTION**2).log())


class Stepwise(Reasoner):
    """A reasoner that moves attention over both graphs for `steps` steps, each led by a pair of queries.

    `eta_visual` and `eta_external` are the paper's η^v and η^e, and `distance` is its L_d.
    With `queries_only`, the steps see nothing of the question but their queries. With `search_store`, the graphs hold
    what lies up to L_d facts from the question's words in the store, for the agents to choose from.
    """

    MODULES: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        size: int,
        width: int = 64,
        steps: int = 4,
        query_augmentation: bool = True,
        attention_augmentation: bool = True,
        eta_visual: float = 0.6,
        eta_external: float = 0.8,
        distance: int = 3,
        dropout: float = 0.2,
        features: bool = True,
        direct_score: bool = True,
        queries_only: bool = False,
        search_store: bool = False,
    ) -> None:
        super().__init__(features, direct_score)
        if not (0 <= eta_visual <= 1 and 0 <= eta_external <= 1):
            raise ValueError("eta_visual and eta_external lie between 0 and 1")
        if distance < 0 or steps < 2 or width < 2 or width % 2:
            raise ValueError("distance is at least 0, steps at least 2, and width a positive even number")
        self.steps, self.distance, self.queries_only = steps, distance, queries_only
        self.search = distance * search_store
        self.input = JointInput(size, width, dropout)
        self.word, self.query = (nn.Sequential(nn.Dropout(dropout), nn.Linear(size, width)) for _ in range(2))
        self.likeness = nn.Parameter(torch.full((steps, 1), 1 / _LIKENESS_GAIN))
        self.machine = self.build(width, steps)
        self.readout = Readout(width, steps)
        self.memory = Memory(width) if attention_augmentation else None
        self.etas = (eta_visual, eta_external) if query_augmentation else ()
        self.agents = nn.ModuleList(Agent(size, _AGENT_WIDTH) for _ in self.etas)

    def build(self, width: int, steps: int) -> nn.Module:
        """The module that takes (Joint, Asked, Memory or None) to the moves and what they retrieved, [2B, D]."""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Reasoning:
        return self._reason(self.given(batch), augmented=bool(self.agents))[0]

    def objective(self, batch: Batch, targets: Targets, progress: float) -> Tensor:
        """First the reasoner learns on base queries, then the agents learn, then the reasoner on their queries."""
        (start, end), batch = AGENTS_PHASE, self.given(batch)
        if self.agents and start <= progress < end:
            return self._reinforce(batch, targets)
        reasoning, final, flow = self._reason(batch, augmented=bool(self.agents) and progress >= end)
        chosen = group_log_softmax(_SHARPENING * reasoning.logits.detach(), targets.owner, len(batch)).exp()
        return (
            targets.losses(reasoning.logits)
            + _ATTENTION_LOSS * targets.losses(final)
            + _AGREEMENT_LOSS * replace(targets, scores=chosen).losses(final)
            + _FLOW_LOSS * _astray(batch.concepts, targets, flow)
        ).mean()

    def _base(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The base queries' places, [B, T], and embeddings, [B, T, E]."""
        places = base_queries(batch, self.steps)
        return places, batch.words.take_along_dim(places[..., None], 1)

    def _sources(self, batch: Batch, base: Tensor) -> list[Source]:
        return [Source.of(graphs, batch.question, base, self.distance) for graphs in (batch.scene, batch.concepts)]

    def _choose(self, sources: Sequence[Source], explore: bool = False) -> list[Choice]:
        return [agent(source, explore) for agent, source in zip(self.agents, sources, strict=True)]

    def _walk(
        self, batch: Batch, joint: Joint, question: Tensor, choices: Sequence[Choice]
    ) -> tuple[Tensor, list[Move]]:
        """The scores of the concept graphs' nodes under these visual and external queries, and the moves."""
        visual, external = (choice.queries for choice in choices)
        cosines = torch.cat([node_cosines(batch.scene, visual), node_cosines(batch.concepts, external)])
        queries = TEXT_GAIN * self.query(torch.cat([visual, external])).transpose(0, 1)
        words, likeness = QUESTION_GAIN * self.word(batch.words), _LIKENESS_GAIN * self.likeness * cosines.T
        if self.queries_only:
            question, words = torch.zeros_like(question), torch.zeros_like(words)
        asked = Asked(question, words, batch.length, queries, likeness)
        moves, retrieved = self.machine(joint, asked, self.memory)
        flow = torch.stack([move.flow for move in moves]).sum(0)
        scores = self.readout(joint, moves, flow, torch.cat([*retrieved.chunk(2), question], 1))
        return scores[len(batch.scene.owner) :] + self.direct_score(batch), moves

    def _reason(self, batch: Batch, augmented: bool) -> tuple[Reasoning, Tensor, Tensor]:
        """The reasoning; and on the concept graphs, the logarithm of the last attention, and the last flow."""
        with torch.no_grad():
            places, base = self._base(batch)
            kept = Choice(torch.full_like(places, KEEP), base, base.new_zeros(places.shape))
            visual, external = self._choose(self._sources(batch, base)) if augmented else (kept, kept)
        joint, question = self.input(batch)
        logits, moves = self._walk(batch, joint, question, (visual, external))
        nodes, edges = len(batch.scene.owner), len(batch.scene.head)
        trace = []
        for step, move in enumerate(moves):
            attention, flow = move.attention.detach(), move.flow.detach()
            seen, known = (part.view(2, len(part) // 2).sum(0) for part in (flow[:edges], flow[edges:]))
            modules = tuple(self.MODULES[at] for at in move.weights.argmax(1).tolist())
            queries = places[:, step], visual.nodes[:, step], external.nodes[:, step]
            trace.append(Stage(modules, *queries, (attention[:nodes], attention[nodes:]), (seen, known)))
        final = (joint.relative(moves[-1].attention)[nodes:] + _LEAST_ATTENTION).log()
        return Reasoning(logits, trace=() if self.training else tuple(trace)), final, moves[-1].flow[edges:]

    def _reinforce(self, batch: Batch, targets: Targets) -> Tensor:
        """−Σ (R(sample) − R(greedy)) log π(sample). Only the agents get gradients."""
        sources = self._sources(batch, self._base(batch)[1])
        sampled = self._choose(sources, explore=True)
        training = self.training
        self.eval()  # Dropout would be noise in the difference of the two rewards.
        with torch.no_grad():
            joint, question = self.input(batch)

            def rewards(choices: Sequence[Choice]) -> Tensor:
                score = targets.expected(self._walk(batch, joint, question, choices)[0])
                parts = zip(sources, choices, self.etas, strict=True)
                earned = torch.stack([reward(source, choice, score, eta) for source, choice, eta in parts])
                return earned - _ENTROPY * torch.stack([choice.log_probability for choice in choices])

            advantage = rewards(sampled) - rewards(self._choose(sources))
        self.train(training)
        return -(advantage * torch.stack([choice.log_probability for choice in sampled])).sum(0).mean()
