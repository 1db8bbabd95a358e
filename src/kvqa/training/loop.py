"""The training loop that all reasoners share."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from kvqa.errors import InputError
from kvqa.home import atomic
from kvqa.models.devices import device
from kvqa.models.encoders import TextEncoder
from kvqa.progress import progress
from kvqa.reasoning.base import Reasoner
from kvqa.reasoning.batch import Batch, collate
from kvqa.reasoning.targets import Targets
from kvqa.training.examples import Example

log = logging.getLogger(__name__)

# The share of the steps over which the learning rate rises, while Adam's estimates are still poor.
_WARM_UP = 0.04
# One odd batch may not undo the others' work.
_LARGEST_GRADIENT = 1.0


@dataclass(frozen=True)
class Schedule:
    """The defaults are those that the shipped weights were trained with, but for the epochs."""

    epochs: int = 4
    batch: int = 24
    learning_rate: float = 2e-3
    weight_decay: float = 0.05
    seed: int = 0


def batches(examples: Sequence[Example], size: int, encoder: TextEncoder, on: str) -> Iterator[tuple[Batch, Targets]]:
    for start in range(0, len(examples), size):
        part = examples[start : start + size]
        batch = collate([example.encoded for example in part], encoder, on)
        scores = torch.as_tensor(np.concatenate([example.scores for example in part]), device=on)
        yield batch, Targets(scores, batch.concepts.owner, torch.tensor([each.any_of for each in part], device=on))


def fit(
    reasoner: Reasoner,
    examples: Sequence[Example],
    encoder: TextEncoder,
    schedule: Schedule,
    resume: Path | None = None,
    after_epoch: Callable[[], None] = lambda: None,
) -> None:
    """Train in place, on the examples whose graph holds an answer. Each epoch's state is kept in the file `resume`."""
    usable = [example for example in examples if example.scores.any()]
    if not usable:
        raise InputError("no training question has its answer in its graph")
    reasoner.to(device())
    optimiser = torch.optim.AdamW(reasoner.parameters(), weight_decay=schedule.weight_decay, fused=True)
    done = _restore(reasoner, optimiser, resume) if resume and resume.exists() else 0
    steps = -(-len(usable) // schedule.batch)
    with progress(desc="training", total=schedule.epochs * steps, initial=done * steps) as bar:
        for epoch in range(done, schedule.epochs):
            torch.manual_seed(schedule.seed * 1000 + epoch)
            shuffled = [usable[at] for at in torch.randperm(len(usable)).tolist()]
            reasoner.train()
            total = 0.0
            for step, (batch, targets) in enumerate(batches(shuffled, schedule.batch, encoder, device())):
                elapsed = (epoch * steps + step + 0.5) / (schedule.epochs * steps)
                optimiser.param_groups[0]["lr"] = schedule.learning_rate * min(elapsed / _WARM_UP, 1 - elapsed)
                loss = reasoner.objective(batch, targets, elapsed)
                optimiser.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(reasoner.parameters(), _LARGEST_GRADIENT)
                optimiser.step()
                total += loss.item()
                bar.set_postfix(loss=f"{total / (step + 1):.3f}", refresh=False)
                bar.update()
            log.info(f"Epoch {epoch + 1} of {schedule.epochs}: loss {total / steps:.3f}")
            if resume:
                _keep(reasoner, optimiser, epoch + 1, resume)
            after_epoch()
    reasoner.cpu().eval()


@torch.no_grad()
def best_nodes(reasoner: Reasoner, examples: Sequence[Example], encoder: TextEncoder) -> list[int]:
    reasoner.eval()
    found = []
    for batch, targets in batches(examples, Schedule.batch, encoder, str(next(reasoner.parameters()).device)):
        found += [int(logits.argmax()) for logits in reasoner(batch).logits.split(targets.owner.bincount().tolist())]
    return found


def _keep(reasoner: Reasoner, optimiser: torch.optim.Optimizer, epochs: int, path: Path) -> None:
    moments = {f"{at}/{name}": t for at, state in optimiser.state_dict()["state"].items() for name, t in state.items()}
    with atomic(path) as scratch:
        save_file({**reasoner.state_dict(), **moments, "epochs": torch.tensor(epochs)}, scratch)


def _restore(reasoner: Reasoner, optimiser: torch.optim.Optimizer, path: Path) -> int:
    stored, state = load_file(path), optimiser.state_dict()
    reasoner.load_state_dict({name: stored[name] for name in reasoner.state_dict()})
    for key in filter(lambda key: "/" in key, stored):
        at, name = key.split("/")
        state["state"].setdefault(int(at), {})[name] = stored[key]
    optimiser.load_state_dict(state)
    return int(stored["epochs"])
