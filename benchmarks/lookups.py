"""Time finding a record among a hundred rows and among a million.

python benchmarks/lookups.py
"""

import tempfile
import time
from pathlib import Path

from importing import write_table

from kvqa.knowledge.importing.files import import_file
from kvqa.knowledge.records import Catalogue

LOOKUPS = 1000
ROUNDS = 7


def lookups(path: Path, rows: int) -> dict:
    """For each kind of look-up, the function and its texts, spread over the table."""
    write_table(path, rows)
    catalogue = Catalogue(import_file(path).tables)
    chosen = [number * 7919 % rows for number in range(LOOKUPS)]
    return {
        "a listed code": (catalogue.by_code, [f"c {row:07}" for row in chosen]),
        "an unlisted code": (catalogue.by_code, [f"C-9{row:06}" for row in chosen]),
        "the pattern of codes": (catalogue.fits_code_pattern, [f"C-9{row:06}" for row in chosen]),
        "a name in a question": (
            catalogue.mentions,
            [f"What is the price of the {catalogue.tables[0].name(row)}?" for row in chosen[:100]],
        ),
    }


def microseconds(find, texts: list[str]) -> float:
    start = time.process_time()
    for text in texts:
        find(text)
    return (time.process_time() - start) / len(texts) * 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (lookups(Path(folder) / "table.csv", rows) for rows in (100, 1_000_000))
    print(f"Processor time in microseconds, the median of {ROUNDS} rounds: 100 rows, 1,000,000 rows, ratio")
    for name in small:
        rounds = [(microseconds(*small[name]), microseconds(*large[name])) for _ in range(ROUNDS)]
        few, many = (sorted(times)[ROUNDS // 2] for times in zip(*rounds, strict=True))
        print(f"{name}: {few:.1f}, {many:.1f}, {many / few:.2f}")


if __name__ == "__main__":
    main()
