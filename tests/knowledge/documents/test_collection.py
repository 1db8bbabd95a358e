import io

import pytest

from kvqa.knowledge.base import Knowledge, Upload
from kvqa.knowledge.export import export
from kvqa.knowledge.importing import adding
from kvqa.knowledge.storage.manifest import Options
from kvqa.knowledge.storage.store import Store

pytestmark = pytest.mark.usefixtures("home")
PROSE = "Rinse the filter, dry it well, and put it back before the next use.\n"


def names(knowledge):
    return [table.name(row) for table in knowledge.catalogue.tables for row in range(len(table))]


def test_folder_mixes_tables_and_documents_and_skips_what_is_damaged(write, tmp_path, caplog):
    write("things.txt", "Name\tSize\nKettle\t2 l\nToaster\t4 slices\n")
    write("care.txt", PROSE)
    write("broken.pdf", "%PDF-")
    knowledge = Knowledge.open([tmp_path])
    assert names(knowledge) == ["Kettle", "Toaster"]
    assert knowledge.documents.passage(0).sentences == ((PROSE.strip(), "care.txt:1"),)
    assert "broken.pdf" in caplog.text


def test_titles_are_the_things_when_there_is_no_table(write, tmp_path):
    write("a.md", f"# Care sheet: African Elephant\n\n{PROSE}")
    write("b.md", f"# African Elephant notes\n\n{PROSE}")
    write("notes.md", f"# Kettle\n\n{PROSE}\n# Closing down\n\n{PROSE}")
    write("coffee_machine-manual.md", PROSE)
    write("d.md", f"# Refund policy\n\n{PROSE}")
    knowledge = Knowledge.open([tmp_path])
    assert names(knowledge) == ["African Elephant", "coffee machine", "Kettle"]
    export(knowledge, file := io.BytesIO(), "jsonl")
    assert not file.getvalue()


def test_store_outlives_its_documents_and_tells_equal_names_apart(write):
    paths = [write("north/care.md", "Oil the hinge."), write("south/care.md", "Grease the chain.")]
    adding.add(store := Store("notes"), adding.read_files(store, paths, Options()))
    for path in paths:
        path.unlink()
    documents = Knowledge.open(["notes"]).documents
    best = documents.passage(int(documents.scores("greasing").argmax()))
    assert best.sentences == (("Grease the chain.", "south/care.md:1"),)


def test_stopped_import_does_not_read_a_document_again(write, monkeypatch):
    paths = [write("care.md", PROSE)]
    adding.read_files(Store("notes"), paths, Options())
    monkeypatch.delattr(adding, "import_file")
    [addition] = adding.read_files(Store("notes"), paths, Options())
    assert addition.contents.documents[0].passage(0).sentences[0].text == PROSE.strip()


def test_fingerprint_changes_with_a_document(write):
    before = Knowledge.open([write("care.md", "Oil it weekly.")]).fingerprint
    assert Knowledge.open([write("care.md", "Oil it yearly.")]).fingerprint != before


def test_upload_leaves_nothing_on_disk(write, home):
    assert len(Knowledge.open([Upload(write("care.md", PROSE))]).documents) == 1
    assert [path.name for path in home.iterdir()] == ["models"]


def test_rare_word_counts_for_more(write):
    documents = Knowledge.open([write("a.md", "Clean the lid.\n\nClean the base.\n\nOil the hinge.")]).documents
    assert documents.scores("clean hinge").argmax() == 2
    assert documents.with_all("the lids").tolist() == [0]
    assert not len(documents.with_all("lid spout"))
