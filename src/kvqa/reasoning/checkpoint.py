"""A trained reasoner with all that belongs to it, in one safetensors file."""

import json
import os
from dataclasses import dataclass, field, fields
from hashlib import sha256
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import pad

from kvqa.errors import InputError
from kvqa.home import DATA, atomic
from kvqa.knowledge.storage.store import STARTER
from kvqa.reasoning.base import Reasoner
from kvqa.reasoning.registry import REASONERS, build_reasoner
from kvqa.retrieval.prior import AnswerPrior
from kvqa.retrieval.ranker import FactRanker

FORMAT = 2
FILE = "reasoner.safetensors"
SHIPPED = DATA / "reasoners"
_SHARED = ("prior.", "ranker.")
_MAIL_WIDTH_IN_FORMAT_1 = 96
_DROPPED_FROM_FORMAT_1 = {16: (2, 7, 8), 20: (3, 4, 8, 9, 19)}
"""Of format 1's 16 node features and 20 edge features, those that described tables and are zero in any other graph."""


@dataclass
class Checkpoint:
    reasoner: Reasoner
    prior: AnswerPrior
    ranker: FactRanker
    kind: str
    settings: dict[str, Any]
    """The reasoner's arguments."""
    encoder: str
    size: int
    """Of the encoder's vectors."""
    trained_on: list[str]
    """The `uid` of every question that the reasoner, the prior or the trust learned from."""
    trust: dict[str, float] = field(default_factory=dict)
    """The weights of `kvqa.decision.trust`."""
    calibrated_for: str = ""
    """The vision model for which they were fitted, if with this reasoner."""
    calibrated_on: str = STARTER
    """The `Graph.name` of the facts over which they were fitted."""
    training: dict[str, Any] = field(default_factory=dict)
    """How it was made, for its card."""
    files: tuple[Path, ...] = ()
    """What it was loaded from."""

    def _described(self) -> str:
        plain = {
            each.name: getattr(self, each.name)
            for each in fields(self)
            if each.name not in ("reasoner", "prior", "ranker", "files")
        }
        return json.dumps(
            {"format": FORMAT, "answers": self.prior.answers, "members": len(self.prior.members), **plain}
        )

    def _tensors(self) -> dict[str, Any]:
        parts = {"reasoner": self.reasoner, "prior": self.prior, "ranker": self.ranker}
        return {
            f"{part}.{name}": t.cpu().half()
            for part, module in parts.items()
            for name, t in module.state_dict().items()
        }

    def fingerprint(self) -> str:
        digest = sha256(self._described().encode())
        for tensor in self._tensors().values():
            digest.update(tensor.numpy().tobytes())
        return digest.hexdigest()[:16]

    def save(self, folder: Path, prior_of: str | None = None) -> None:
        """The shipped reasoners share a prior and a ranker: `prior_of` leaves them to that sibling folder's file."""
        tensors = {name: t for name, t in self._tensors().items() if not (prior_of and name.startswith(_SHARED))}
        with atomic(folder / FILE) as scratch:
            save_file(tensors, scratch, {"kvqa": self._described(), "prior_of": prior_of or ""})
            scratch.chmod(0o644)

    @classmethod
    def load(cls, name_or_folder: str | os.PathLike[str]) -> "Checkpoint":
        path = (SHIPPED / name_or_folder if name_or_folder in REASONERS else Path(name_or_folder)) / FILE
        if not path.is_file():
            known = ", ".join(REASONERS)
            raise InputError(f"{name_or_folder}: neither a reasoner ({known}, none) nor a folder that holds {FILE}")
        try:
            with safe_open(path, "pt") as stored:
                described = json.loads(stored.metadata()["kvqa"])
                sibling = stored.metadata()["prior_of"]
            files = (path, path.parents[1] / sibling / FILE) if sibling else (path,)
            shared = load_file(files[-1]) if sibling else {}
            tensors = {name: t for name, t in shared.items() if name.startswith(_SHARED)} | load_file(path)
            if (version := described.pop("format")) not in (1, FORMAT):
                raise InputError(f"{path}: has format {version}, and this kvqa reads {FORMAT}: upgrade kvqa")
            if version == 1 and described["kind"] == "mail":
                described["settings"].setdefault("width", _MAIL_WIDTH_IN_FORMAT_1)
            reasoner = build_reasoner(described["kind"], described["size"], described["settings"])
            prior = AnswerPrior(described.pop("answers"), described["size"], described.pop("members"))
            ranker = FactRanker(len(prior.members))
            if version == 1:  # its prior copies nothing, and it gets the shipped ranker
                tensors = prior.state_dict(prefix="prior.") | tensors | _with_current_features(tensors, reasoner)
                shipped = cls.load("mail")
                ranker, tensors = shipped.ranker, tensors | shipped.ranker.state_dict(prefix="ranker.")
                described["trained_on"] = sorted({*described["trained_on"], *shipped.trained_on})
                described["calibrated_for"] = ""
            for part, module in (("reasoner.", reasoner), ("prior.", prior), ("ranker.", ranker)):
                module.load_state_dict({n.removeprefix(part): t for n, t in tensors.items() if n.startswith(part)})
            return cls(reasoner.eval().requires_grad_(False), prior.eval(), ranker.eval(), files=files, **described)
        except (SafetensorError, KeyError, IndexError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(
                f"{path}: not a kvqa checkpoint, or a damaged one: {str(error).splitlines()[0]}"
            ) from error


def _with_current_features(tensors: dict[str, Tensor], reasoner: Reasoner) -> dict[str, Tensor]:
    """The weights of format 1 that read the features: without the columns that went, and zero for those that came."""
    fitted = {}
    for name, wanted in reasoner.state_dict(prefix="reasoner.").items():
        if (stored := tensors[name]).shape != wanted.shape:
            width = stored.shape[-1]
            kept = stored[..., [at for at in range(width) if at not in _DROPPED_FROM_FORMAT_1[width]]]
            fitted[name] = pad(kept, (0, wanted.shape[-1] - kept.shape[-1]))
    return fitted
