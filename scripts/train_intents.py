"""Train the heads that tell an everyday question's intent and premises, and write their weights.

python scripts/train_intents.py

Each line of scripts/everyday is `intent<TAB>question`, with [brackets] round what the question takes for granted.
All of it is model-written and model-labelled, without sight of the question sets that kvqa is scored on. A tenth is
held out and scored. Run it again after scripts/train_reader.py, whose states it reads.
"""

import re
from pathlib import Path
from zlib import crc32

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.nn.utils.rnn import pad_sequence

from kvqa.querying.intents import WEIGHTS, Intent, IntentNetwork
from kvqa.querying.reader import question_reader

WORDINGS = Path(__file__).parent / "everyday"
EPOCHS, BATCH = 20, 64


def examples(lines):
    """Each line's states, intent, and which of its tokens are premises."""
    texts = [re.sub(r"[][]", "", marked) for _, marked in lines]
    question_reader().prepare(texts)
    for (label, marked), text in zip(lines, texts, strict=True):
        inside = [number % 2 == 1 for number, part in enumerate(re.split(r"[][]", marked)) for _ in part]
        reading = question_reader().read(text)
        marks = torch.tensor([float(end > start and inside[start]) for start, end in reading.offsets])
        yield reading.encoded.states[0].cpu(), Intent[label.upper()], marks


def run(network, part):
    states, intents, marks = zip(*part, strict=True)
    mask = pad_sequence([torch.ones(len(each), dtype=torch.bool) for each in states], True)
    logits, marked = network(pad_sequence(states, True), mask)
    return logits, torch.tensor(intents), marked[mask], torch.cat(marks)


def main():
    torch.manual_seed(0)
    files = sorted(WORDINGS.glob("*.txt"))
    lines = [line.split("\t") for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    held_out, taught = (
        list(examples([line for line in lines if (crc32(line[1].encode()) % 10 == 0) == held]))
        for held in (True, False)
    )
    network = IntentNetwork()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=EPOCHS * -(-len(taught) // BATCH))
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(taught)).split(BATCH):
            logits, intents, marked, marks = run(network, [taught[row] for row in rows])
            optimiser.zero_grad()
            loss = cross_entropy(logits, intents, label_smoothing=0.02)
            (loss + 3 * binary_cross_entropy_with_logits(marked, marks)).backward()
            optimiser.step()
            schedule.step()
    logits, intents, marked, marks = run(network.eval(), held_out)
    for intent in Intent:
        found = np.bincount(logits.argmax(1)[intents == intent], minlength=len(Intent))
        print(f"{intent.name:9} {found[intent]} of {found.sum()} right; taken for each intent: {found}")
    print(f"premise tokens: {(marked > 0)[marks > 0].float().mean():.0%} found, {marks[marked > 0].mean():.0%} right")
    save_file({name: weight.half() for name, weight in network.state_dict().items()}, WEIGHTS)
    WEIGHTS.chmod(0o644)


if __name__ == "__main__":
    main()
