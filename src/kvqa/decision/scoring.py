"""Running a reasoner on one question, and asking which facts an answer owes its score to."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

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
    _gates: tuple[Tensor, Tensor] = field(repr=False)

    def credit(self, node: int) -> tuple[np.ndarray, np.ndarray]:
        """For each scene triple and each concept fact: the attention on it, times what that did for the node.

        It is the gradient of the node's log-odds in the fact's gate: about what removing the fact would cost.
        """
        with torch.enable_grad():
            logits = self.reasoning.logits
            chosen = logits[node] - logits.masked_fill(torch.arange(len(logits)) == node, -1e4).logsumexp(0)
        scene, concepts = torch.autograd.grad(chosen, self._gates, retain_graph=True, materialize_grads=True)
        return scene.numpy(), concepts.numpy()


def score(reasoner: Reasoner, encoder: TextEncoder, graphs: CoupledGraphs) -> Scored:
    encoded = encode(graphs, encoder)
    with torch.inference_mode(False), torch.enable_grad():
        batch = collate([encoded], encoder)
        gates = batch.scene.gate.requires_grad_(), batch.concepts.gate.requires_grad_()
        reasoning = reasoner(batch)
    return Scored(graphs, encoded, reasoning, reasoning.logits.detach().log_softmax(0).numpy(), gates)
