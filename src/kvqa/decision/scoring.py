"""Running a reasoner on one question."""

from dataclasses import dataclass

import numpy as np
import torch

from kvqa.graphs.coupled import CoupledGraphs
from kvqa.models.encoders import TextEncoder
from kvqa.reasoning.base import Reasoner, Reasoning
from kvqa.reasoning.batch import collate
from kvqa.reasoning.encoding import Encoded, encode


@dataclass(frozen=True)
class Scored:
    graphs: CoupledGraphs
    encoded: Encoded
    reasoning: Reasoning
    log_probabilities: np.ndarray
    """[N]: of each node of the concept graph."""


@torch.no_grad()
def score(reasoner: Reasoner, encoder: TextEncoder, graphs: CoupledGraphs) -> Scored:
    encoded = encode(graphs, encoder)
    reasoning = reasoner(collate([encoded], encoder))
    return Scored(graphs, encoded, reasoning, reasoning.logits.log_softmax(0).numpy())
