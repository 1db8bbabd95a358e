import pytest
from PIL import ImageOps

from kvqa.home import DATA
from kvqa.knowledge.base import Knowledge
from kvqa.perception.photos import read_photo


@pytest.fixture
def catalogue(tmp_path):
    """Opens tables that lie beside other views of the sample photos: cat.jpg, coffee.jpg and rocket.jpg."""
    for name in ("cat", "coffee", "rocket"):
        ImageOps.crop(read_photo(DATA / "samples" / f"{name}.jpg"), 30).save(tmp_path / f"{name}.jpg")

    def open_tables(text, **others):
        for name, table in {"table": text, **others}.items():
            (tmp_path / f"{name}.csv").write_text(table)
        return Knowledge.open([tmp_path / f"{name}.csv" for name in ("table", *others)]).catalogue

    return open_tables
