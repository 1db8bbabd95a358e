"""The card that says how a checkpoint was made."""

from collections import Counter
from pathlib import Path

from torch import nn

from kvqa.home import atomic
from kvqa.reasoning.checkpoint import Checkpoint


def _size(module: nn.Module) -> str:
    return f"{sum(weights.numel() for weights in module.parameters()):,}"


def write_card(checkpoint: Checkpoint, folder: Path, command: str, notes: str = "") -> None:
    sources = Counter(uid.partition(":")[0] for uid in checkpoint.trained_on)
    rows = {
        "settings": checkpoint.settings or "the defaults",
        **{f"parameters of the {part}": _size(getattr(checkpoint, part)) for part in ("reasoner", "prior", "ranker")},
        "answers in the prior": f"{len(checkpoint.prior.answers):,}",
        "text encoder": checkpoint.encoder,
        "confidence calibrated for": checkpoint.calibrated_for or "no vision model",
        **{f"questions from {source}": f"{count:,}" for source, count in sources.items()},
        **checkpoint.training,
    }
    table = "\n".join(f"| {name.replace('_', ' ')} | {value} |" for name, value in rows.items())
    text = (
        f"# {checkpoint.kind.upper()} weights for kvqa\n\nMade by:\n\n    {command}\n\n| | |\n|---|---|\n{table}\n\n"
        f"The file lists the questions that it learned from, and `kvqa eval` leaves them out.\n{notes}"
    )
    with atomic(folder / "README.md") as scratch:
        scratch.write_text(text, encoding="utf-8")
