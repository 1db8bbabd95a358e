"""Train the question reader, and write its weights.

python scripts/train_reader.py DATA

It learns from the model-written wordings in scripts/wordings, and from the `dev` questions of DATA/attributes. A
twentieth of the domains and a quarter of those products are held out. scripts/calibrate_answers.py is run next.
"""

import argparse
import json
import logging
import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import torch
from safetensors.torch import save_file

from kvqa.home import DATA
from kvqa.models.devices import device
from kvqa.querying.network import QuestionNetwork
from kvqa.querying.vocabulary import Heading
from kvqa.training.reader.augmenting import with_two_parts
from kvqa.training.reader.fitting import Trainer
from kvqa.training.reader.wordings import Domain, Wording, content_of, read_domains

WORDINGS = Path(__file__).parent / "wordings"
EPOCHS = 4
# Products with few questions each share a step, and each brings only some of its columns.
PRODUCTS_A_STEP = 4
OTHER_COLUMNS = 5


def is_held_out(row):
    """Whether a product of `attributes` is kept for calibration."""
    return crc32(json.dumps(row).encode()) % 4 == 0


def products(data, rng):
    """Shoppers' own questions. Only their columns are labelled."""
    by_row = defaultdict(list)
    for question in map(json.loads, (data / "attributes" / "questions.jsonl").read_text().splitlines()):
        if question["id"].startswith("dev") and not is_held_out(question["row"]):
            by_row[json.dumps(question["row"])].append(question)
    for questions in by_row.values():
        row = questions[0]["row"]
        kept = {*(column for each in questions for column in each["columns"])}
        kept.update(rng.sample(sorted(row), min(len(row), OTHER_COLUMNS)))
        headings = {key: Heading(key, content_of(cell), cell) for key, cell in row.items() if key in kept}
        yield Domain("product", headings, {}, [Wording(each["question"], tuple(each["columns"])) for each in questions])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wordings", type=Path, default=WORDINGS)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--progress", type=Path, default=Path("runs/reader.pt"), help="a stopped run goes on from here")
    parser.add_argument("--out", type=Path, default=DATA / "reader.safetensors")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    rng = random.Random(torch.manual_seed(0).initial_seed())
    written = [domain for path in sorted(arguments.wordings.glob("*.txt")) for domain in read_domains(path)]
    domains = [with_two_parts(each, random.Random(each.name)) for each in written if each.headings]
    # Questions that are not about tables are asked beside some, whose columns they must all pass over.
    loose = [wording for each in written if not each.headings for wording in each.wordings]
    rng.shuffle(loose)
    domains = [replace(each, wordings=each.wordings + loose[at :: len(domains)]) for at, each in enumerate(domains)]
    held_out = [each for each in domains if crc32(each.name.encode()) % 20 == 0]
    domains = [each for each in domains if each not in held_out]
    shops = list(products(arguments.data, rng))
    steps = [[each] for each in domains] + [
        shops[at : at + PRODUCTS_A_STEP] for at in range(0, len(shops), PRODUCTS_A_STEP)
    ]
    print(f"{sum(len(each.wordings) for each in domains):,} wordings on {len(domains)} domains; {len(shops)} products")
    trainer = Trainer(QuestionNetwork().to(device()))
    trainer.fit(steps, held_out, arguments.epochs, arguments.progress)
    save_file({name: weight.half().cpu() for name, weight in trainer.network.state_dict().items()}, arguments.out)
    arguments.out.chmod(0o644)


if __name__ == "__main__":
    main()
