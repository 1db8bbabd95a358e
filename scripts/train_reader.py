"""Train the question reader, and write its weights.

python scripts/train_reader.py DATA

It learns from the model-written wordings in scripts/wordings, and from the `dev` questions of DATA/attributes. A
twentieth of the domains and a quarter of those products are held out. Run `benchmarks/tables.py --fit` next.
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
from kvqa.training.reader.augmenting import turned_round, with_two_parts
from kvqa.training.reader.fitting import Trainer
from kvqa.training.reader.wordings import Domain, Wording, content_of, is_held_out, read_domains

WORDINGS = Path(__file__).parent / "wordings"
EPOCHS = 8
FOCUSED_FROM = 4
# Products with few questions each share a step, and each brings only some of its columns.
PRODUCTS_A_STEP = 4
OTHER_COLUMNS = 5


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


def written(folder, style):
    """The domains of one style: those to learn from, and those held out."""
    found = [domain for path in sorted((folder / style).glob("*.txt")) for domain in read_domains(path)]
    domains = [
        with_two_parts(turned_round(each, random.Random(each.name)), random.Random(each.name))
        for each in found
        if each.headings
    ]
    # Questions that are not about tables are asked beside some, whose columns they must all pass over.
    loose = [wording for each in found if not each.headings for wording in each.wordings]
    domains = [replace(each, wordings=each.wordings + loose[at :: len(domains)]) for at, each in enumerate(domains)]
    held_out = [each for each in domains if crc32(each.name.encode()) % 20 == 0]
    return [each for each in domains if each not in held_out], held_out


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--wordings", type=Path, default=WORDINGS)
    parser.add_argument("--progress", type=Path, default=Path("runs/reader.pt"), help="a stopped run goes on from here")
    parser.add_argument("--out", type=Path, default=DATA / "reader.safetensors")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    rng = random.Random(torch.manual_seed(0).initial_seed())
    shops = list(products(arguments.data, rng))
    shoppers = [shops[at : at + PRODUCTS_A_STEP] for at in range(0, len(shops), PRODUCTS_A_STEP)]
    oblique, held_out = written(arguments.wordings, "oblique")

    def batches_of(epoch):
        """First the oblique wordings, then the plain ones, then the focused ones, each with a part of those before."""
        if epoch == 0:
            domains = oblique
        elif epoch < FOCUSED_FROM:
            domains = written(arguments.wordings, "plain")[0] + oblique[epoch - 1 :: 4]
        else:
            earlier = written(arguments.wordings, "plain")[0][epoch % 2 :: 2] + oblique[epoch::8]
            domains = written(arguments.wordings, "focused")[0] + earlier
        return [[domain] for domain in domains] + shoppers[epoch % 2 :: 2]

    trainer = Trainer(QuestionNetwork().to(device()))
    trainer.fit(batches_of, held_out, EPOCHS, arguments.progress)
    save_file({name: weight.half().cpu() for name, weight in trainer.network.state_dict().items()}, arguments.out)
    arguments.out.chmod(0o644)


if __name__ == "__main__":
    main()
