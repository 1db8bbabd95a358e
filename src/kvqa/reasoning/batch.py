"""Several questions' graphs as one set of tensors, and sums and softmaxes over their parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from kvqa.models.encoders import TextEncoder
from kvqa.reasoning.encoding import Encoded, EncodedGraph
from kvqa.text.words import STOP_WORDS


@dataclass(frozen=True)
class Graphs:
    """The disjoint union of B graphs, with N nodes and M facts, as 2M edges: the facts, then their inverses."""

    texts: Tensor
    """[U, E]: the embeddings of the distinct node texts, scaled to unit variance."""
    text: Tensor
    """[N]: each node's row of `texts`."""
    features: Tensor
    """[N, NODE_FEATURES]."""
    owner: Tensor
    """[N]: each node's question, ascending."""
    head: Tensor
    """[2M]."""
    tail: Tensor
    """[2M]."""
    relations: Tensor
    """[R, E]: the embeddings of the distinct relations."""
    relation: Tensor
    """[2M]: each edge's row of `relations`; R more for an inverse edge."""
    edge_features: Tensor
    """[M, EDGE_FEATURES]."""


@dataclass(frozen=True)
class Batch:
    question: Tensor
    """[B, E]."""
    words: Tensor
    """[B, W, E]: each word embedded alone; zero past the end."""
    length: Tensor
    """[B], at least 1."""
    content: Tensor
    """[B, W]: which words are not stop words."""
    scene: Graphs
    concepts: Graphs
    mediums: Tensor
    """[2, K]: nodes of the scene graphs, and of the concept graphs."""

    def __len__(self) -> int:
        return len(self.question)

    def without_features(self) -> "Batch":
        scene, concepts = (
            replace(graphs, features=0 * graphs.features, edge_features=0 * graphs.edge_features)
            for graphs in (self.scene, self.concepts)
        )
        return replace(self, scene=scene, concepts=concepts)


def collate(items: Sequence[Encoded], encoder: TextEncoder, device: str = "cpu") -> Batch:
    def tensor(array: object) -> Tensor:
        value = torch.as_tensor(array, device=device)
        return value.float() if value.is_floating_point() else value

    def embed(texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        rows: dict[str, int] = {}
        which = np.array([rows.setdefault(text, len(rows)) for text in texts], np.int64)
        return tensor(encoder(list(rows))) * encoder.size**0.5, tensor(which)

    def union(graphs: Sequence[EncodedGraph]) -> tuple[Graphs, np.ndarray]:
        sizes = [len(graph.nodes) for graph in graphs]
        starts = np.cumsum([0, *sizes[:-1]])
        heads = np.concatenate([graph.heads + start for graph, start in zip(graphs, starts, strict=True)])
        tails = np.concatenate([graph.tails + start for graph, start in zip(graphs, starts, strict=True)])
        relations, relation = embed([name for graph in graphs for name in graph.relations])
        texts, text = embed([node for graph in graphs for node in graph.nodes])
        joined = Graphs(
            texts=texts,
            text=text,
            features=tensor(np.concatenate([graph.features for graph in graphs])),
            owner=tensor(np.repeat(np.arange(len(graphs)), sizes)),
            head=tensor(np.concatenate([heads, tails])),
            tail=tensor(np.concatenate([tails, heads])),
            relations=relations,
            relation=torch.cat([relation, relation + len(relations)]),
            edge_features=tensor(np.concatenate([graph.edge_features for graph in graphs])),
        )
        return joined, starts

    scene, scene_starts = union([item.scene for item in items])
    concepts, concept_starts = union([item.concepts for item in items])
    offsets = np.stack([scene_starts, concept_starts], 1)[..., None]
    length = tensor([len(item.words) for item in items])
    present = torch.arange(int(length.max()), device=device) < length[:, None]
    flat = [word for item in items for word in item.words]
    words, content = torch.zeros(*present.shape, encoder.size, device=device), torch.zeros_like(present)
    vectors, which = embed(flat)
    words[present], content[present] = vectors[which], tensor([word not in STOP_WORDS for word in flat])
    questions, which = embed([item.question for item in items])
    mediums = np.concatenate([item.mediums + offset for item, offset in zip(items, offsets, strict=True)], 1)
    return Batch(questions[which], words, length, content, scene, concepts, tensor(mediums))


def group_sum(values: Tensor, group: Tensor, count: int) -> Tensor:
    """[count, …]: the sum of the rows of each group."""
    return values.new_zeros(count, *values.shape[1:]).index_add(0, group, values)


def group_log_softmax(scores: Tensor, group: Tensor, count: int) -> Tensor:
    """A log-softmax within each group. scores, group: [N]."""
    scores = scores.float()
    top = scores.new_full((count,), -torch.inf).scatter_reduce(0, group, scores.detach(), "amax")
    shifted = scores - top[group]
    return shifted - group_sum(shifted.exp(), group, count).index_select(0, group).log()
