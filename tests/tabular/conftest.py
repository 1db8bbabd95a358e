import pytest

from kvqa.tabular.files import read_tables


def _records(table):
    records = [{} for _ in table.rows]
    for column in table.columns:
        for place, text in zip(column.places, column.values.to_pylist(), strict=True):
            earlier = records[place].get(column.name)
            records[place][column.name] = text if earlier is None else f"{earlier} | {text}"
    return records


@pytest.fixture(scope="session")
def records():
    """A file's tables, each as a list of its rows' filled cells by header."""
    return lambda path: [_records(table) for table in read_tables(path)]


@pytest.fixture(scope="session")
def shown():
    """A file's tables in brief: `,` between cells, ` / ` between rows and ` // ` between tables."""

    def brief(table):
        cells = zip(*(column.cells(len(table.rows)).to_pylist() for column in table.columns), strict=True)
        rows = [[column.name for column in table.columns], *cells]
        return " / ".join(",".join(cell or "" for cell in row) for row in rows)

    return lambda path: " // ".join(map(brief, read_tables(path)))


@pytest.fixture(scope="session")
def notes():
    return lambda path: "\n".join(note for table in read_tables(path) for note in table.notes)
