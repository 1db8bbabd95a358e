"""Invented tables in the shapes that shop, asset, museum and nature software exports. They are model-labelled.

Each begins `== file | name: header | log: date's header | type: header, header | …`.
"""

from pathlib import Path

import pytest

EXPORTS = [
    block.split("\n", 1)
    for path in sorted((Path(__file__).parent / "exports").glob("*.txt"))
    for block in path.read_text(encoding="utf-8").removeprefix("== ").split("\n\n== ")
]


@pytest.mark.parametrize(("heading", "text"), EXPORTS, ids=[heading.split(" | ")[0] for heading, _ in EXPORTS])
def test_export_is_understood(table_of, heading, text):
    file, *claims = heading.split(" | ")
    expected = dict(claim.split(": ", 1) for claim in claims)
    table = table_of(text, file.removesuffix(".csv"))

    found = {"name": table.columns[table.name_column].header}
    found["log"] = table.columns[table.date_column].header if table.is_log else None
    wanted = {"name": expected.pop("name"), "log": expected.pop("log", None)}
    wanted |= {f"[{header}]": kind for kind, headers in expected.items() for header in headers.split(", ")}
    found |= {f"[{column.header}]": str(column.type) for column in table.columns if f"[{column.header}]" in wanted}
    assert found == wanted
