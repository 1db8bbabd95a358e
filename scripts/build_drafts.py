"""Count which token usually comes next in SmolVLM's captions of the training photos, and write drafts.npz.

python scripts/build_drafts.py DATA

The counts only speed decoding up: no caption depends on them.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer
from train_shipped import clean_questions

from kvqa.models.hub import fetch
from kvqa.models.llama.drafting import CONTEXT, FILE
from kvqa.models.vision import DEFAULT_MODEL
from kvqa.training.perceived import from_photos, perceiver


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    questions = clean_questions(parser.parse_args().data)
    shown = [each for each in questions["okvqa"] + questions["aokvqa"] if each.photo]
    tokenizer = Tokenizer.from_file(str(fetch(DEFAULT_MODEL) / "tokenizer.json"))
    counts = defaultdict(Counter)
    for caption in sorted({each.scene.caption for each in from_photos(shown, perceiver(None, False))}):
        tokens = tokenizer.encode(f"Assistant: {caption}", add_special_tokens=False).ids
        for at, token in enumerate(tokens):
            for length in range(1, min(at, CONTEXT) + 1):
                counts[tuple(tokens[at - length : at])][token] += 1
    rows = defaultdict(list)
    for context, following in counts.items():
        ((token, count),) = following.most_common(1)
        if count > 1 or len(context) == 1:
            rows[f"after {len(context)}"].append([*context, token])
    np.savez_compressed(FILE, **{name: np.array(own, np.uint16) for name, own in rows.items()})


if __name__ == "__main__":
    main()
