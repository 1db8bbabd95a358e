"""Which concepts tend to be answers: a prior learned from training answers.

A scene's entities have thousands of neighbours, and the choice among them caps the method. This small network ranks
the answers seen in training from the question and the scene; pruning keeps its best, and its score is a feature.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from kvqa.graphs.scene import SceneGraph
from kvqa.graphs.words import answer_key, content_words
from kvqa.models.encoders import TextEncoder


def prior_input(encoder: TextEncoder, question: str, scene: SceneGraph) -> np.ndarray:
    """[3·E]: the question, the mean of its content words, and the mean of the entities, the first weighing most."""
    asked = content_words(question)
    vectors = encoder([question, *asked, *scene.entities]).astype(np.float32)
    weights = 1 / (1 + np.arange(len(scene.entities), dtype=np.float32) / 4)
    parts = [vectors[0], vectors[1 : 1 + len(asked)].sum(0), weights @ vectors[1 + len(asked) :]]
    return np.concatenate([part / max(np.linalg.norm(part), 1e-6) for part in parts])


class AnswerPrior(nn.Module):
    def __init__(self, answers: Sequence[str], size: int, width: int = 384, hidden: int = 768) -> None:
        super().__init__()
        self.answers = list(answers)
        self.index = {answer_key(answer): number for number, answer in enumerate(answers)}
        self.scale = size**0.5
        self.query = nn.Sequential(
            nn.Dropout(0.25), nn.Linear(3 * size, hidden), nn.GELU(), nn.Dropout(0.4), nn.Linear(hidden, width)
        )
        self.keys = nn.Parameter(torch.zeros(len(answers), width))
        self.bias = nn.Parameter(torch.zeros(len(answers)))

    def forward(self, inputs: Tensor, keys: Tensor | None = None) -> Tensor:
        """Log-probabilities of the answers. inputs: [B, 3·E]; keys: [A, width], in training; result: [B, A]."""
        keys = self.keys if keys is None else keys
        return (self.query(inputs * self.scale) @ keys.T + self.bias).float().log_softmax(-1)

    @torch.inference_mode()
    def rank(self, encoder: TextEncoder, question: str, scene: SceneGraph) -> np.ndarray:
        return self(torch.from_numpy(prior_input(encoder, question, scene))[None])[0].numpy()
