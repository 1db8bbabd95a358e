"""MAIL's pseudo-siamese graph medium fusion (Dong et al. 2024, section 3.3). docs/methods.md lists our readings."""

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

from kvqa.reasoning.base import FEATURE_GAIN, QUESTION_GAIN, TEXT_GAIN, NodeInput, Reasoner, Reasoning
from kvqa.reasoning.batch import Batch, Graphs, group_log_softmax, group_sum
from kvqa.reasoning.encoding import EDGE_FEATURES


class AttentionLayer(nn.Module):
    """Triple-level messages under question-aware attention (Eq. 3 to 6).

    m = W[e_h; e_r; e_t],  α = softmax over h's edges of wᵀ LeakyReLU(W_a[m; c]),  e_h ← e_h + J(Σ α m)
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.head, self.relation, self.tail = (nn.Linear(width, width, bias=False) for _ in range(3))
        self.message_key, self.question_key = nn.Linear(width, width // 2, bias=False), nn.Linear(width, width // 2)
        self.score = nn.Linear(width // 2, 1, bias=False)
        self.combine = nn.Sequential(nn.Linear(width, width), nn.LeakyReLU(), nn.Linear(width, width))

    def forward(self, nodes: Tensor, relations: Tensor, question: Tensor, graphs: Graphs) -> tuple[Tensor, Tensor]:
        """nodes: [N, D]; relations: [2M, D]; question: [B, D]. Gives the new nodes, and α: [2M]."""
        head, count = graphs.head, len(nodes)
        messages = self.head(nodes).index_select(0, head) + self.tail(nodes).index_select(0, graphs.tail)
        messages = messages + self.relation(relations)
        keys = self.message_key(messages) + self.question_key(question).index_select(0, graphs.owner[head])
        attention = group_log_softmax(self.score(leaky_relu(keys))[:, 0], head, count).exp()
        flow = attention.to(messages.dtype)
        update = self.combine(group_sum(flow[:, None] * messages, head, count))
        return nodes + update * (torch.bincount(head, minlength=count) > 0)[:, None], attention


class GraphNetwork(nn.Module):
    """One of the two networks, which share their architecture and no weights."""

    def __init__(self, size: int, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.nodes = NodeInput(size, width, dropout)
        self.relation_text = nn.Sequential(nn.Dropout(dropout), nn.Linear(size, 2 * width))
        self.relation_features = nn.Linear(EDGE_FEATURES, 2 * width)
        self.layers = nn.ModuleList(AttentionLayer(width) for _ in range(layers))

    def relations(self, graphs: Graphs) -> Tensor:
        """e_r, [2M, D]. An inverse edge has an embedding of its own."""
        texts = torch.cat(self.relation_text(graphs.relations).chunk(2, 1)).index_select(0, graphs.relation)
        return TEXT_GAIN * texts + FEATURE_GAIN * torch.cat(self.relation_features(graphs.edge_features).chunk(2, 1))


def swap_mediums(scene: Tensor, concept: Tensor, mediums: Tensor) -> tuple[Tensor, Tensor]:
    """Exchange the rows of entities that both graphs hold (Eq. 7).

    scene: [S, D]; concept: [C, D]; mediums: [2, K], row indices into each.
    """
    seen, known = mediums
    return scene.index_copy(0, seen, concept[known]), concept.index_copy(0, known, scene[seen])


def medium_discrepancy(scene: Tensor, concept: Tensor, owner: Tensor, count: int, paired: bool = False) -> Tensor:
    """The mean over `count` questions of the squared MMD between their mediums' two states (Eq. 9 and 10).

    scene, concept: [K, D]; owner: [K], each medium's question. The kernel is Gaussian, and its width is the median
    distance between the question's two sets. `paired` compares each medium with itself, and not the sets.
    """
    if not len(owner):
        return scene.sum()
    same = owner[:, None] == owner

    def squared(first: Tensor, second: Tensor) -> Tensor:
        return (first.square().sum(1)[:, None] + second.square().sum(1) - 2 * first @ second.T).clamp(min=0)

    with torch.autocast(scene.device.type, enabled=False):
        scene, concept = scene.float(), concept.float()
        across = squared(scene, concept)
        sizes = torch.bincount(owner, minlength=count)
        blocks = across.detach()[same].split((sizes**2).tolist())
        variance = torch.stack([block.median() if len(block) else across.new_ones(()) for block in blocks])

        def kernel(distances: Tensor) -> Tensor:
            return torch.exp(-distances / (2 * variance.clamp(min=1e-4)[owner, None])) * same

        if paired:
            return ((2 - 2 * kernel(across).diagonal()) / sizes[owner]).sum() / count
        total = kernel(squared(scene, scene)) + kernel(squared(concept, concept)) - 2 * kernel(across)
        return (total.sum(1) / sizes[owner] ** 2).sum() / count


class Mail(Reasoner):
    """`exchange` is "before" layers 2 to L, "after" them (the paper's prose, read literally), or "never"."""

    def __init__(
        self,
        size: int,
        width: int = 64,
        layers: int = 3,
        medium_weight: float = 1e-3,
        exchange: str = "before",
        paired: bool = False,
        dropout: float = 0.2,
        features: bool = True,
        direct_score: bool = True,
    ) -> None:
        super().__init__(features, direct_score)
        if exchange not in {"before", "after", "never"}:
            raise ValueError(f"exchange is before, after or never, not {exchange}")
        self.medium_weight, self.exchange, self.paired = medium_weight, exchange, paired
        self.scene, self.concepts = (GraphNetwork(size, width, layers, dropout) for _ in range(2))
        self.question = nn.Sequential(nn.Dropout(dropout), nn.Linear(size, width))
        self.answer = nn.Sequential(nn.Linear(width, 2 * width), nn.LeakyReLU(), nn.Linear(2 * width, 1))

    def forward(self, batch: Batch) -> Reasoning:
        batch = self.given(batch)
        question = QUESTION_GAIN * self.question(batch.question)
        scene, concepts = self.scene.nodes(batch.scene), self.concepts.nodes(batch.concepts)
        scene_relations, concept_relations = self.scene.relations(batch.scene), self.concepts.relations(batch.concepts)
        for depth, (seeing, knowing) in enumerate(zip(self.scene.layers, self.concepts.layers, strict=True)):
            if depth and self.exchange == "before":
                scene, concepts = swap_mediums(scene, concepts, batch.mediums)
            scene, _ = seeing(scene, scene_relations, question, batch.scene)
            concepts, _ = knowing(concepts, concept_relations, question, batch.concepts)
            if depth and self.exchange == "after":
                scene, concepts = swap_mediums(scene, concepts, batch.mediums)
        logits = self.answer(concepts + question.index_select(0, batch.concepts.owner))[:, 0].float()
        logits = logits + self.direct_score(batch)
        if not (self.training and self.medium_weight):
            return Reasoning(logits)
        seen, known = batch.mediums
        mmd = medium_discrepancy(scene[seen], concepts[known], batch.scene.owner[seen], len(batch), self.paired)
        return Reasoning(logits, self.medium_weight * mmd)
