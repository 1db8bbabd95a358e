"""Measure recognition with the shipped weights, from the photo to the record.

python benchmarks/recognition.py DATA codes        # barcodes, real plates and drawn tags, which no weight is fitted on
python benchmarks/recognition.py DATA workplaces   # things known by name alone, which no weight is fitted on
python benchmarks/recognition.py DATA pictures     # books, birds and groceries, which the weights have seen
python benchmarks/recognition.py DATA speed        # processor time a photo
python benchmarks/recognition.py DATA scale        # and for a barcode among 100 and 1,000,000 rows
"""

import argparse
import random
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from PIL import Image
from recognition_data import Trial, grocery, plates, read_table, tags, things, with_neighbours, workplaces
from scipy.stats import binomtest

from kvqa.perception.embeddings import Embedder
from kvqa.perception.photos import load_photo
from kvqa.recognition.recogniser import Recogniser

ANSWERED = 0.75


def report(title, outcomes):
    """Each outcome says whether the thing is listed, whether a record was named, and whether it was the right one."""
    listed = [(named, right) for is_listed, named, right in outcomes if is_listed]
    shares = {
        "right": [right for _, right in listed],
        "wrong": [named and not right for named, right in listed],
        "unlisted named": [named for is_listed, named, _ in outcomes if not is_listed],
    }
    print(f"{title}:", "; ".join(f"{what} {_share(found)}" for what, found in shares.items() if found), flush=True)


def _share(found):
    low, high = binomtest(int(sum(found)), len(found)).proportion_ci(method="wilson")
    return f"{sum(found)} of {len(found)}, {sum(found) / len(found):.0%} ({low:.0%} to {high:.0%})"


def score(trials, folder):
    outcomes = defaultdict(list)
    for trial in trials:
        catalogue = trial.open(folder)
        recogniser = Recogniser(catalogue)
        for photo, name in trial.photos:
            truth = catalogue.called(name) if name else ()
            named = [each for each in recogniser.recognise(load_photo(photo)).sightings if each.probability >= ANSWERED]
            outcomes[trial.title].append((bool(truth), bool(named), any(each.record in truth for each in named)))
    for title, found in outcomes.items():
        report(title, found)


def codes(data, folder):
    rng = random.Random(0)
    coded = [*with_neighbours("plates", plates(data), rng), *with_neighbours("tags", tags(data), rng)]
    score([things(data, "barcodes"), *coded], folder)


def pictures(data, folder):
    score([things(data, "books"), things(data, "birds"), grocery(data)], folder)


def speed(data, folder):
    """Each photo is cropped by a random pixel or few, so that the cache cannot know it."""
    rng, embedder = random.Random(), Embedder()

    def seconds(recogniser, path):
        image = Image.open(path)
        photo = load_photo(image.crop((*rng.sample(range(9), 2), *(side - rng.randrange(9) for side in image.size))))
        start = time.process_time()
        recogniser.recognise(photo)
        return time.process_time() - start

    for trial in (things(data, "books"), things(data, "birds"), grocery(data), next(workplaces(data))):
        recogniser = Recogniser(trial.open(folder), embedder)
        times = [seconds(recogniser, path) for path, _ in trial.photos[:7]]
        print(f"{trial.title}: {statistics.median(times[1:]):.2f} s a photo")


def scale(data, folder):
    barcodes, recognisers = things(data, "barcodes"), {}
    for size in (100, 1_000_000):
        rows = read_table(data / "things" / "barcodes" / "table.csv")
        rows += [
            {"name": f"Part {n}", "code": f"{2 * 10**12 + 7 * n}", "location": "Bay 1"} for n in range(size - len(rows))
        ]
        (folder / str(size)).mkdir()
        recognisers[size] = Recogniser(Trial("", rows, []).open(folder / str(size)))
    times = defaultdict(list)
    for photo in (load_photo(path) for path, name in barcodes.photos * 3 if name):
        photo.image  # noqa: B018 (decoding is left out of the time)
        for size, recogniser in recognisers.items():
            start = time.process_time()
            recogniser.recognise(photo)
            times[size].append(time.process_time() - start)
    for size, found in times.items():
        print(f"a barcode among {size:,} rows: {statistics.median(found):.4f} s, and {found[0]:.3f} s for the first")


if __name__ == "__main__":
    commands = {"codes": codes, "workplaces": lambda data, folder: score(workplaces(data), folder)}
    commands |= {"pictures": pictures, "speed": speed, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds coco/, things/, grocery/ and workplaces/")
    parser.add_argument("command", choices=commands)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        commands[arguments.command](arguments.data, Path(scratch))
