"""Both graphs of every question as one set of states, so that a step handles α = [α^v, α^e] at once."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from kvqa.reasoning.base import FEATURE_GAIN, QUESTION_GAIN, TEXT_GAIN, NodeInput
from kvqa.reasoning.batch import Batch, Graphs, group_log_softmax, group_sum
from kvqa.reasoning.encoding import EDGE_FEATURES, NODE_FEATURES


@dataclass(frozen=True)
class Joint:
    """2B graphs with N nodes and E edges: the B scene graphs, then the B concept graphs."""

    count: int
    """2B."""
    graph: Tensor
    """[N]: each node's graph."""
    nodes: Tensor
    """[N, D]."""
    features: Tensor
    """[N, NODE_FEATURES]."""
    head: Tensor
    """[E]."""
    tail: Tensor
    """[E]."""
    edges: Tensor
    """[E, D]."""
    mediums: Tensor
    """[2, K]: the two nodes of each entity that both graphs hold."""

    def total(self, values: Tensor) -> Tensor:
        """[N, …] to [2B, …]: the sum over each graph."""
        return group_sum(values, self.graph, self.count)

    def at_nodes(self, values: Tensor) -> Tensor:
        """[2B, …] to [N, …]."""
        return values.index_select(0, self.graph)

    def at_edges(self, values: Tensor) -> Tensor:
        """[2B, …] to [E, …]."""
        return values.index_select(0, self.graph[self.head])

    def softmax(self, scores: Tensor) -> Tensor:
        """[N]: one softmax for each graph."""
        return group_log_softmax(scores, self.graph, self.count).exp()

    def relative(self, attention: Tensor, floor: float = 1e-6) -> Tensor:
        """[N]: attention divided by its graph's largest, or by `floor` if that is larger."""
        largest = attention.new_full((self.count,), floor).scatter_reduce(0, self.graph, attention, "amax")
        return attention / self.at_nodes(largest)

    def pool(self, attention: Tensor) -> Tensor:
        """[2B, D]: Σ α h, with α scaled down where it sums to more than 1."""
        return self.total(attention[:, None] * self.nodes) / self.total(attention).clamp(min=1)[:, None]

    def carry(self, attention: Tensor, relevance: Tensor) -> tuple[Tensor, Tensor]:
        """Move attention, [N], along edges by their relevance, [E]. Gives what arrives, [N], and what flows, [E]."""
        flow = attention.index_select(0, self.head) * relevance
        return group_sum(flow, self.tail, len(attention)), flow


class GraphInput(nn.Module):
    """One source's node states, and its edge states, each made of the relation, the fact's features and both ends."""

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.nodes = NodeInput(size, width, dropout)
        self.relation = nn.Sequential(nn.Dropout(dropout), nn.Linear(size, 2 * width, bias=False))
        self.features = nn.Linear(EDGE_FEATURES, 2 * width)
        self.head, self.tail = (nn.Linear(width, width, bias=False) for _ in range(2))
        self.edge = nn.Linear(width, width)

    def forward(self, graphs: Graphs) -> tuple[Tensor, Tensor]:
        nodes = self.nodes(graphs)
        parts = (
            torch.cat((TEXT_GAIN * self.relation(graphs.relations)).chunk(2, 1)).index_select(0, graphs.relation)
            + torch.cat(self.features(FEATURE_GAIN * graphs.edge_features).chunk(2, 1))
            + self.head(nodes).index_select(0, graphs.head)
            + self.tail(nodes).index_select(0, graphs.tail)
        )
        return nodes, self.edge(leaky_relu(parts))


class JointInput(nn.Module):
    """Reads a batch into a `Joint`, and its questions into [B, D]."""

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.scene, self.concepts = (GraphInput(size, width, dropout) for _ in range(2))
        self.question = nn.Sequential(nn.Dropout(dropout), nn.Linear(size, width))
        self.setting = nn.Linear(NODE_FEATURES, width, bias=False)

    def forward(self, batch: Batch) -> tuple[Joint, Tensor]:
        scene, concepts, count = batch.scene, batch.concepts, len(batch)
        nodes, edges = map(torch.cat, zip(self.scene(scene), self.concepts(concepts), strict=True))
        offset = len(scene.owner)
        joint = Joint(
            count=2 * count,
            graph=torch.cat([scene.owner, concepts.owner + count]),
            nodes=nodes,
            features=torch.cat([scene.features, concepts.features]),
            head=torch.cat([scene.head, concepts.head + offset]),
            tail=torch.cat([scene.tail, concepts.tail + offset]),
            edges=edges,
            mediums=torch.stack([batch.mediums[0], batch.mediums[1] + offset]),
        )
        # The mean features say whether the question is negated.
        setting = group_mean(concepts.features, concepts.owner, count)
        return joint, QUESTION_GAIN * self.question(batch.question) + FEATURE_GAIN * self.setting(setting)


def group_mean(values: Tensor, group: Tensor, count: int) -> Tensor:
    """[count, D]: the mean of each group's rows."""
    return group_sum(values, group, count) / torch.bincount(group, minlength=count)[:, None]


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ELU(), nn.Linear(hidden, outputs))
