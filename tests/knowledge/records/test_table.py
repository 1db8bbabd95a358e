import numpy as np

from kvqa.knowledge.arrays.files import load, save
from kvqa.knowledge.records import Catalogue, Table

TEXT = "name,SKU,aka,Wt (kg),Tags,photo\nKite,K-100,Flyer,0.5,red|blue,k.jpg\nDrum,D-200,,,,\n"


def test_a_saved_table_is_mapped_with_its_indexes(table_of, tmp_path):
    table = table_of(TEXT)
    save(table.pack(), tmp_path / "t.arrow")
    mapped = Table.unpack(load(tmp_path / "t.arrow"))
    catalogue = Catalogue([mapped])
    assert catalogue.named("flyer") == catalogue.named("k 100") == ((mapped, 0),)
    assert catalogue.fits_code_pattern("K-101") and mapped.fingerprint == table.fingerprint
    assert (mapped.columns[4].items(0), mapped.photos(0)) == (["red", "blue"], [tmp_path / "k.jpg"])
    np.testing.assert_array_equal(mapped.columns[3].values, [0.5, np.nan])


def test_photos_can_be_moved(table_of, tmp_path):
    table = table_of(TEXT).with_photos({tmp_path / "k.jpg": tmp_path / "copy.jpg"})
    assert (table.photos(0), table.photos(1)) == ([tmp_path / "copy.jpg"], [])


def test_the_fingerprint_follows_the_cells(table_of):
    assert table_of(TEXT).fingerprint == table_of(TEXT).fingerprint != table_of(TEXT.replace("0.5", "0.6")).fingerprint
