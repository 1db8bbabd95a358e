"""Memory-augmented attention (Zhang, Jiang and Zhao 2022). The equations are our reading: see docs/steps.md."""

import torch
from torch import Tensor, nn

from kvqa.reasoning.stepwise.joint import Joint


class Memory(nn.Module):
    """Each graph remembers what it attended to, and reads both graphs' memories.

    m^s ← GRU_s(Σ α h, m^s),  shift_i = h_i · W_s[m^s; m^s̄] / √D + w_s α_twin(i)

    The augmented attention α̂ is α with the shift added to its logits. A medium's twin is its node in the other graph.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.write = nn.ModuleList(nn.GRUCell(width, width) for _ in range(2))
        self.read = nn.ModuleList(nn.Linear(2 * width, width, bias=False) for _ in range(2))
        self.twin = nn.Parameter(torch.ones(2, 1))

    def forward(self, joint: Joint, attention: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """attention: [N]; memory: [2B, D]. Gives the shift, [N], and the new memory."""
        sources = zip(self.write, joint.pool(attention).chunk(2), memory.chunk(2), strict=True)
        seen, known = (write(attended, before) for write, attended, before in sources)
        keys = torch.cat([self.read[0](torch.cat([seen, known], 1)), self.read[1](torch.cat([known, seen], 1))])
        shift = (joint.nodes * joint.at_nodes(keys)).sum(1) / keys.shape[1] ** 0.5
        passed = self.twin * joint.relative(attention)[joint.mediums.flip(0)]
        return shift.index_add(0, joint.mediums.flatten(), passed.flatten()), torch.cat([seen, known])
