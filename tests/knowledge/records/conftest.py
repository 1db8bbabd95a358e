import pytest

from kvqa.knowledge.importing.layouts import triples
from kvqa.knowledge.importing.records import wide_records
from kvqa.knowledge.records import Catalogue
from kvqa.knowledge.records.inference.pivot import pivoted_records
from kvqa.tabular.files import read_tables


@pytest.fixture
def catalogue_of(tmp_path):
    """A catalogue of files, each given by its path, or by its stem and its text."""

    def read(*paths, **texts):
        for stem, text in texts.items():
            paths += (tmp_path / f"{stem}.csv",)
            paths[-1].write_text(text, encoding="utf-8")
        tables = []
        for path in paths:
            for table in read_tables(path):
                facts = triples(table)
                tables += pivoted_records(facts, path.parent) if facts else [wide_records(table, path.parent)]
        return Catalogue(tables)

    return read
