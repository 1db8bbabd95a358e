import pytest

from kvqa.knowledge.importing.files import import_file
from kvqa.knowledge.records import Catalogue


@pytest.fixture
def catalogue_of(write):
    """A catalogue of files, each given by its path, or by its stem and its text as a CSV."""

    def read(*paths, **texts):
        paths += tuple(write(f"{stem}.csv", text) for stem, text in texts.items())
        return Catalogue([table for path in paths for table in import_file(path).tables])

    return read


@pytest.fixture
def table_of(catalogue_of):
    """The one table of a CSV's text."""

    def read(text, stem="table"):
        [table] = catalogue_of(**{stem: text}).tables
        return table

    return read
