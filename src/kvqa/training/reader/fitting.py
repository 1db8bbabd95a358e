"""The question network's losses, and the loop that lowers them."""

import logging
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from kvqa.home import atomic
from kvqa.models.cache import WorkCache
from kvqa.models.devices import device
from kvqa.models.mpnet import MPNET
from kvqa.querying.network import QuestionNetwork
from kvqa.querying.vocabulary import Comparator, Content, Operation
from kvqa.training.reader.wordings import Domain

log = logging.getLogger(__name__)

_ADAPTER_RATE = 1e-3
_HEAD_RATE = 1.5e-3
_WARM_UP = 0.02
# How often a question's own column is hidden from it, so that the likeliest other column is seen to be no answer.
_HIDDEN_SHARE = 0.08
# How often a column that the tables lack is put in, so that the same question is seen with and without it.
_SUPPLIED_SHARE = 0.3
_WEIGHTS = defaultdict(lambda: 1.0, {"target": 2.0, "tags": 4.0, "source": 0.5, "comparator": 1.5, "polarity": 3.0})
_UNKNOWN = -100
_FLAG = (Comparator.YES, Comparator.NO)
Batches = Sequence[Sequence[Domain]]


class Trainer:
    def __init__(self, network: QuestionNetwork) -> None:
        self.network = network
        self._states: dict[tuple[int, ...], Tensor] = {}
        self._stored = WorkCache("reader-training")

    def _frozen(self, texts: Sequence[Sequence[int]]) -> list[Tensor]:
        """The frozen layers run once for each text, across epochs and runs."""
        keys = list(map(tuple, texts))
        for key in set(keys) - self._states.keys():
            if (stored := self._stored.get_array((MPNET, key))) is not None:
                self._states[key] = torch.from_numpy(stored)
        if missing := list(set(keys) - self._states.keys()):
            for key, states in zip(missing, self.network.encoder.frozen(missing), strict=True):
                self._states[key] = states.half().cpu()
                self._stored.put_array((MPNET, key), self._states[key].numpy())
        return [self._states[key] for key in keys]

    def predictions(self, domain: Domain, rng: random.Random | None = None) -> Iterator[tuple[str, Tensor, Tensor]]:
        """For each head: its name, its logits and their labels. With `rng`, columns are hidden and supplied."""
        network, wordings = self.network, domain.wordings
        supplied = {key: one for key, one in domain.lacking.items() if rng and rng.random() < _SUPPLIED_SHARE}
        headings = domain.headings | supplied
        tokens = [network.question_tokens(each.text) for each in wordings]
        texts = [*(each.ids for each in tokens), *map(network.heading_tokens, headings.values())]
        every = domain.headings | domain.lacking
        on_flags = [
            each for each in wordings if each.comparator in _FLAG and every[each.tested].content == Content.FLAG
        ]
        pairs = [network.pair_tokens(each.text, every[each.tested]) for each in on_flags]
        encoded = network.encoder(self._frozen(texts + pairs))
        questions = network.read([each.text for each in wordings], encoded[: len(wordings)])
        matches = network.match(questions, list(headings.values()), encoded[len(wordings) : len(texts)])

        def labels(values: Sequence[int | None]) -> Tensor:
            return torch.tensor([_UNKNOWN if value is None else int(value) for value in values], device=device())

        place, none, rows = {key: at for at, key in enumerate(headings)}, len(headings), range(len(wordings))
        targets = [place.get(random.choice(each.targets or ("",)), none) for each in wordings]
        hidden = torch.zeros_like(matches.target, dtype=torch.bool)
        for row, each in enumerate(wordings):
            if rng and each.operation in (Operation.CELL, Operation.TEST, None) and len(each.targets) == 1:
                hidden[row, targets[row]] = targets[row] != none and rng.random() < _HIDDEN_SHARE
        shown = [none if hidden[row, at] else at for row, at in enumerate(targets)]
        yield "target", matches.target.masked_fill(hidden, -1e4), labels(shown)
        yield "operation", matches.operation[rows, shown], labels([each.operation for each in wordings])
        filters = [None if one.filter is None else (place | {"": none + 1}).get(one.filter, none) for one in wordings]
        yield "filter", matches.filter, labels(filters)
        tested = [place.get(each.tested, none) if each not in on_flags else none for each in wordings]
        comparators = matches.comparator[rows, [min(at, none - 1) for at in tested]]
        known = [
            each.comparator if at != none and each.comparator is not None and logits[each.comparator] > -1e3 else None
            for each, at, logits in zip(wordings, tested, comparators, strict=True)
        ]
        yield "comparator", comparators, labels(known)
        if on_flags:
            straight = [each.comparator == Comparator.YES for each in on_flags]
            yield "polarity", network.polarity(encoded[len(texts) :]), labels(straight)
        yield "source", questions.source, labels([each.source for each in wordings])
        yield "of all", questions.of_all, labels([each.of_all for each in wordings])
        yield "negated", questions.negated, labels([each.negated for each in wordings])
        yield "two parts", questions.two_parts, labels([len(each.targets) == 2 for each in wordings])
        tags = [
            None if each.spans is None else next((tag for a, b, tag in each.spans if a <= start < b and end), 0)
            for each, encoding in zip(wordings, tokens, strict=True)
            for start, end in encoding.offsets
        ]
        yield "tags", questions.tags[questions.mask], labels(tags)

    def loss(self, domain: Domain, rng: random.Random) -> Tensor:
        total = torch.zeros((), device=device())
        for name, logits, labels in self.predictions(domain, rng):
            if not (known := labels != _UNKNOWN).any():
                continue
            if logits.ndim == 1:
                loss = binary_cross_entropy_with_logits(logits[known], labels[known].float(), reduction="sum")
            else:
                loss = cross_entropy(logits, labels, reduction="sum")
            # A head with few labels in a domain must not give each of them a huge weight.
            total = total + _WEIGHTS[name] * loss / max(int(known.sum()), len(domain.wordings) // 3)
        return total

    @torch.no_grad()
    def accuracies(self, domains: Sequence[Domain]) -> dict[str, float]:
        self.network.eval()
        right: dict[str, list[bool]] = defaultdict(list)
        for domain in domains:
            for name, logits, labels in self.predictions(domain):
                chosen = logits > 0 if logits.ndim == 1 else logits.argmax(1)
                right[name] += (chosen == labels)[labels != _UNKNOWN].tolist()
        return {name: round(sum(own) / len(own), 3) for name, own in right.items() if own}

    def fit(
        self, batches_of: Callable[[int], Batches], held_out: Sequence[Domain], epochs: int, progress: Path
    ) -> None:
        """`batches_of` gives an epoch's steps. A stopped run goes on from the last epoch saved in `progress`."""
        adapters = list(self.network.encoder.parameters())
        heads = [weight for name, weight in self.network.named_parameters() if not name.startswith("encoder.")]
        optimiser = torch.optim.AdamW([{"params": adapters}, {"params": heads}], betas=(0.9, 0.98), fused=True)
        done = 0
        if progress.exists():
            done, weights, moments = torch.load(progress)
            self.network.load_state_dict(weights)
            optimiser.load_state_dict(moments)
        for epoch in range(done, epochs):
            rng, batches = random.Random(epoch), batches_of(epoch)
            self.network.train()
            for step, batch in enumerate(rng.sample(batches, len(batches)), start=1):
                elapsed = (epoch + step / len(batches)) / epochs
                share = min(elapsed / _WARM_UP, 1 - elapsed)
                for group, rate in zip(optimiser.param_groups, (_ADAPTER_RATE, _HEAD_RATE), strict=True):
                    group["lr"] = rate * share
                optimiser.zero_grad()
                torch.stack([self.loss(domain, rng) for domain in batch]).mean().backward()
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5.0)
                optimiser.step()
            with atomic(progress) as scratch:
                torch.save((epoch + 1, self.network.state_dict(), optimiser.state_dict()), scratch)
            log.info("epoch %d, held-out accuracy: %s", epoch + 1, self.accuracies(held_out))
