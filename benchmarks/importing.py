"""Time imports of generated files, and queries on the result.

python benchmarks/importing.py dump     # a ConceptNet dump of 10 million lines, beside `zcat | wc -l`
python benchmarks/importing.py table    # a table of a million rows
python benchmarks/importing.py workbook # the same columns as .xlsx, 200,000 rows
"""

import argparse
import csv
import gzip
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

RELATIONS = ("RelatedTo", "IsA", "FormOf", "Synonym", "DerivedFrom", "UsedFor", "AtLocation", "dbpedia/genre")
LANGUAGES = ("fr", "de", "es", "it", "ja", "ru", "la", "fi", "pt")
REPEATS = 20
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
ADD = [sys.executable, "-c", "from kvqa.cli.knowledge import knowledge; knowledge()", "add", "--name", "timed"]


def words(count: int) -> list[str]:
    return ["".join(random.choices(SYLLABLES, k=random.randint(2, 5))) for _ in range(count)]


def write_dump(path: Path, lines: int) -> None:
    """Lines in the official format, a tenth of them from English to English, with a few hubs among the terms."""
    terms = words(max(lines // 20, 10))
    with gzip.open(path, "wt", compresslevel=1) as file:
        for line in range(lines):
            language = "en" if line % 10 == 0 else LANGUAGES[line % 9]
            relation = f"/r/{RELATIONS[line * len(RELATIONS) // lines]}"
            start = f"/c/{language}/{terms[line // 3 % len(terms)]}/n"
            end = f"/c/{language}/{terms[int(len(terms) * random.random() ** 3)]}"
            file.write(
                f'/a/[{relation}/,{start}/,{end}/]\t{relation}\t{start}\t{end}\t{{"dataset": "/d/wiktionary/en", '
                f'"license": "cc:by-sa/4.0", "sources": [{{"contributor": "/s/resource/wiktionary/en", '
                f'"process": "/s/process/wikiparsec/2"}}], "weight": {1 + line % 7 / 2}}}\n'
            )


def write_table(path: Path, rows: int) -> None:
    """A name and eight columns, of which three differ in every row."""
    pool = words(20_000)
    with path.open("w") as file:
        file.write("name,code,category,maker,country,price,size,added,description\n")
        for row in range(rows):
            first, second, *prose = random.choices(pool, k=8)
            file.write(
                f"{first.title()} {second} {row},C-{row:07},{pool[row % 200]},{pool[row % 9973]},{pool[row % 97]},"
                f'{row / 100:.2f},{row % 900} g,20{row % 25:02}-03-{row % 28 + 1:02},"{" ".join(prose)}, {first}."\n'
            )


def write_workbook(path: Path, rows: int) -> None:
    """The same table, with real numbers and dates."""
    from openpyxl import Workbook

    write_table(path, rows)
    with path.open() as file:
        header, *cells = csv.reader(file)
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.append(header)
    for *texts, price, size, added, description in cells:
        sheet.append([*texts, float(price), size, date.fromisoformat(added), description])
    workbook.save(path)


KINDS = {
    "dump": (write_dump, 10_000_000, "csv.gz"),
    "table": (write_table, 1_000_000, "csv"),
    "workbook": (write_workbook, 200_000, "xlsx"),
}


def run(command: list[str]) -> tuple[float, float, float]:
    """A process's wall and processor time in seconds, and peak memory in GB."""
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    memory = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, memory


def time_queries() -> None:
    from kvqa.knowledge.base import Knowledge

    catalogue = Knowledge.open(["timed"]).catalogue
    [table] = catalogue.tables
    name = table.name(len(table) // 2)
    queries = {
        "open": lambda: Knowledge.open(["timed"]),
        "find a name in a question": lambda: catalogue.mentions(f"What does the {name} cost?"),
        "find a code": lambda: catalogue.by_code("C-0000042"),
        "search": lambda: catalogue.search(name.split(), 10),
    }
    for what, query in queries.items():
        start = time.perf_counter()
        for _ in range(REPEATS):
            query()
        print(f"{what}: {(time.perf_counter() - start) / REPEATS * 1000:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--size", type=int, help="lines or rows")
    parser.add_argument("--keep", type=Path, help="a folder in which the generated file is kept for the next run")
    arguments = parser.parse_args()
    random.seed(0)
    write, usual, extension = KINDS[arguments.kind]
    size = arguments.size or usual
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KVQA_HOME"] = scratch
        path = (arguments.keep or Path(scratch)) / f"{arguments.kind}-{size}.{extension}"
        if not path.exists():
            write(path, size)
        seconds, busy, memory = run([*ADD, str(path)])
        print(f"import, {path.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s ({busy:.1f} s of CPU), {memory:.2f} GB")
        print(f"{size / seconds:,.0f} rows a second ({size / busy:,.0f} a second of CPU)")
        if arguments.kind == "dump":
            baseline, _, _ = run(["sh", "-c", 'zcat < "$0" | wc -l', str(path)])
            print(f"zcat | wc -l: {baseline:.1f} s; ratio {seconds / baseline:.2f}")
        else:
            time_queries()


if __name__ == "__main__":
    main()
