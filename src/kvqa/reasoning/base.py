"""The interface of all reasoners."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from kvqa.graphs.coupled import PRIOR_RANGE, Feature
from kvqa.reasoning.batch import Batch, Graphs
from kvqa.reasoning.encoding import NODE_FEATURES
from kvqa.reasoning.targets import Targets

# Fixed gains on a reasoner's inputs. Trained weights depend on them.
# Low, because hundreds of embedding dimensions make it easy to memorise the training questions' words.
TEXT_GAIN = 0.3
# High, because the dozen features are what carries over to a graph that training never saw.
FEATURE_GAIN = 2
# The question is added to every node, and should not drown their differences.
QUESTION_GAIN = 0.5


@dataclass(frozen=True)
class Reasoning:
    logits: Tensor
    """[N]: a score for each node of the concept graphs."""
    loss: Tensor | float = 0.0
    """What is added to the answer loss, already weighted."""
    trace: tuple["Stage", ...] = ()


@dataclass(frozen=True)
class Stage:
    """One step of a reasoner that shows its steps, for all B questions."""

    modules: tuple[str, ...]
    """[B]: the operation that weighed most."""
    base: Tensor
    """[B]: the base query, an index into the question's words."""
    visual: Tensor
    """[B]: the node of the scene graphs that replaced it, or -1."""
    external: Tensor
    """[B]: the node of the concept graphs that replaced it, or -1."""
    nodes: tuple[Tensor, Tensor]
    """The attention on the nodes of the scene graphs, and of the concept graphs."""
    facts: tuple[Tensor, Tensor]
    """The attention that flowed along their facts, [M] each."""


class Reasoner(nn.Module):
    """Scores the nodes of concept graphs. It is built as `cls(size, **settings)`, `size` being the text encoder's.

    Every reasoner has two settings for our additions to the papers: `features` and `direct_score`.
    """

    search = 0
    """See `Budget.search`."""

    def __init__(self, features: bool = True, direct_score: bool = True) -> None:
        super().__init__()
        self.features = features
        self.direct = DirectScore() if direct_score else None

    def given(self, batch: Batch) -> Batch:
        """What this reasoner may see of a batch."""
        return batch if self.features else batch.without_features()

    def direct_score(self, batch: Batch) -> Tensor | float:
        return self.direct(batch.concepts) if self.direct else 0.0

    def forward(self, batch: Batch) -> Reasoning:
        raise NotImplementedError

    def objective(self, batch: Batch, targets: Targets, progress: float) -> Tensor:
        """What one training step minimises; `progress` runs from 0 to 1 over the whole training."""
        reasoning = self(batch)
        return targets.losses(reasoning.logits).mean() + reasoning.loss


class NodeInput(nn.Module):
    """A node's first state, from its text and its features."""

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.text = nn.Sequential(nn.Dropout(dropout), nn.Linear(size, width, bias=False))
        self.features = nn.Linear(NODE_FEATURES, width)

    def forward(self, graphs: Graphs) -> Tensor:
        texts = self.text(graphs.texts).index_select(0, graphs.text)
        return TEXT_GAIN * texts + FEATURE_GAIN * self.features(graphs.features)


class DirectScore(nn.Module):
    """A node's score from its features alone. It starts as the answer prior, which a reasoner then corrects."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.eye(NODE_FEATURES)[Feature.PRIOR].clone())

    def forward(self, graphs: Graphs) -> Tensor:
        return PRIOR_RANGE * (graphs.features * self.weight).sum(1)
