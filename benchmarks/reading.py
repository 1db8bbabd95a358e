"""Time the reading of generated files as tables of text, before any typing or indexing.

python benchmarks/reading.py speed       # a million rows of CSV; 100,000 of a workbook and of JSON Lines
python benchmarks/reading.py oversized   # files past a limit, which must be refused quickly
"""

import argparse
import csv
import gzip
import json
import sys
import tempfile
from collections.abc import Iterator
from datetime import date
from itertools import islice
from pathlib import Path

from importing import run, write_table

CASES = Path(__file__).parents[1] / "tests" / "cases" / "layouts"
READ = """
import sys, pathlib
from kvqa.errors import InputError
from kvqa.tabular.files import read_tables
try:
    print(f"{sum(len(table.rows) for table in read_tables(pathlib.Path(sys.argv[1]))):,} rows")
except InputError as error:
    print("refused:", str(error).split(": ", 1)[1][:100])
"""
SMALLER_ROWS = 100_000


def write_large(folder: Path) -> None:
    """The workbook has real numbers and dates, each with a number format."""
    import xlsxwriter

    write_table(folder / "million.csv", 1_000_000)
    with (folder / "million.csv").open() as file:
        header, *rows = islice(csv.reader(file), SMALLER_ROWS + 1)
    lines = (json.dumps(dict(zip(header, row, strict=True))) for row in rows)
    (folder / "smaller.jsonl").write_text("\n".join(lines))
    with xlsxwriter.Workbook(folder / "smaller.xlsx", {"default_date_format": "dd/mm/yyyy"}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.set_column(5, 5, None, workbook.add_format({"num_format": "#,##0.00"}))
        sheet.write_row(0, 0, header)
        for number, row in enumerate(rows, 1):
            sheet.write_row(number, 0, [*row[:5], float(row[5]), row[6], date.fromisoformat(row[7]), row[8]])


def write_oversized(folder: Path) -> None:
    for name in ("farcell20000.xlsx", "repeated-text.xlsx"):
        (folder / name).write_bytes((CASES / name).read_bytes())
    (folder / "bomb.csv.gz").write_bytes(gzip.compress(b"Drill,Ann\n" * 1_000_000) * 100)
    (folder / "cell.csv").write_text("name,note\nDrill," + "word " * 10_000_000)
    (folder / "cell.json").write_text(json.dumps([{"name": "Drill", "note": "word " * 10_000_000}]))
    (folder / "deep.json").write_text("[" * 5_000_000)
    (folder / "wide.csv").write_text("a," * 20_000_000)
    (folder / "rows.csv").write_text("a,b\n" * 20_000_000)


def made(kind: str) -> Iterator[Path]:
    """Written by another process, since a child's peak memory starts from its parent's."""
    with tempfile.TemporaryDirectory() as folder:
        run([sys.executable, __file__, kind, "--write", folder])
        yield from sorted(Path(folder).iterdir())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["speed", "oversized"])
    parser.add_argument("--write", type=Path, help="only write the files, to this folder")
    arguments = parser.parse_args()
    if arguments.write:
        (write_large if arguments.kind == "speed" else write_oversized)(arguments.write)
        return
    for path in made(arguments.kind):
        print(f"{path.name}, {path.stat().st_size / 1e6:.1f} MB: ", end="", flush=True)
        wall, processor, memory = run([sys.executable, "-c", READ, str(path)])
        print(f"    {wall:.1f} s, {processor:.1f} s of processor time, {memory:.2f} GB")


if __name__ == "__main__":
    main()
