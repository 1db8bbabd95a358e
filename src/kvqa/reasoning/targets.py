"""What a batch should answer, and the answer loss (MAIL, Eq. 8)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from kvqa.reasoning.batch import group_log_softmax, group_sum


@dataclass(frozen=True)
class Targets:
    scores: Tensor
    """[N]: what each node of the concept graphs would score as the answer."""
    owner: Tensor
    """[N]: each node's question."""
    any_of: Tensor
    """[B]: whether a question's right nodes are alternatives, any of which will do, and not annotators' votes."""

    def losses(self, logits: Tensor) -> Tensor:
        """[B]: cross-entropy with the normalised scores; for alternatives, −log of their summed probability."""
        count = len(self.any_of)
        log_probabilities = group_log_softmax(logits, self.owner, count)
        total = group_sum(self.scores, self.owner, count)
        votes = -group_sum(self.scores * log_probabilities, self.owner, count) / total.clamp(min=1)
        return torch.where(self.any_of, -(self.expected(logits) + 1e-12).log(), votes)

    def expected(self, logits: Tensor) -> Tensor:
        """[B]: the score to be expected from sampling an answer."""
        count = len(self.any_of)
        return group_sum(self.scores * group_log_softmax(logits, self.owner, count).exp(), self.owner, count)
