import os

import pytest

from kvqa.errors import InputError
from kvqa.knowledge.base import Knowledge

TABLE = "Name,Colour\nKite,{}\n"


def test_every_table_in_a_folder_is_read_and_namesakes_are_told_apart(write, tmp_path, stored):
    for name, colour in {"t.csv": "red", "2023/a/t.csv": "tan", "2024/a/t.csv": "blue"}.items():
        write(name, TABLE.format(colour))
    assert stored(tmp_path) == {"red": "t.csv:2", "tan": "a/t.csv:2", "blue": "2024/a/t.csv:2"}


def test_what_cannot_be_read_is_named_and_skipped(write, tmp_path, stored, caplog):
    write("good.csv", TABLE.format("red"))
    write("broken.xlsx", "not a workbook")
    write("song.mp3", "music")
    (tmp_path / "dangling.csv").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.csv")
    assert set(stored(tmp_path)) == {"red"}
    assert all(name in caplog.text for name in ("broken.xlsx", "song.mp3", "dangling.csv", "pipe.csv"))


def test_photos_hidden_files_and_loops_pass_without_a_word(write, tmp_path, photos_of, caplog):
    write("t.csv", "Name,Photo\nKite,photos/kite.JPG\n")
    for name in ("photos/kite.JPG", "photos/spare.heic", "photos/Thumbs.db", ".DS_Store", ".git/x.csv", "~$t.xlsx"):
        write(name, "photo")
    (tmp_path / "photos" / "up").symlink_to(tmp_path)
    assert photos_of("Kite", tmp_path) == ["photo"] and not caplog.text


def test_kvqas_own_home_is_no_part_of_a_folder(write, add, tmp_path, monkeypatch):
    monkeypatch.setenv("KVQA_HOME", str(tmp_path / "kvqa"))
    add(write("t.csv", TABLE.format("red")))
    assert list(Knowledge.open([tmp_path]).files()) == [tmp_path / "t.csv"]


def test_a_folder_with_nothing_to_read_is_refused(write, tmp_path):
    write("kite.jpg", "photo")
    with pytest.raises(InputError, match="holds no table or document"):
        Knowledge.open([tmp_path])
