import os
import subprocess
import sys

import pytest

from kvqa.errors import InputError
from kvqa.home import DATA, atomic, check_output

WRITER = """
import sys
from pathlib import Path
from kvqa.home import atomic
with atomic(Path(sys.argv[1])) as scratch:
    scratch.write_text("theirs")
    print(flush=True)
    input()
"""


def replace(path, text):
    with atomic(path) as scratch:
        scratch.write_text(text)


def start_writing(path):
    writer = subprocess.Popen([sys.executable, "-c", WRITER, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    writer.stdout.readline()
    return writer


@pytest.mark.parametrize("out", ["tables/a.csv", "other/../tables/a.csv", "soft.csv", "hard.csv", "linked/a.csv"])
def test_an_input_is_known_under_any_name(tmp_path, write, out):
    table = write("tables/a.csv", "x")
    (tmp_path / "soft.csv").symlink_to(table)
    (tmp_path / "hard.csv").hardlink_to(table)
    (tmp_path / "linked").symlink_to(table.parent)
    with pytest.raises(InputError, match="a.csv, which kvqa reads"):
        check_output(tmp_path / out, ["gone.csv", "\0"], [table])


def test_files_in_an_input_folder_and_kvqas_own_are_kept(write):
    weights = write("model/deep/weights.bin", "x")
    with pytest.raises(InputError, match="is in .*model, which"):
        check_output(weights, [weights.parents[1]])
    with pytest.raises(InputError):
        check_output(DATA / "samples" / "cat.jpg")
    check_output(write("model-2/weights.bin", "x"), [weights, weights.parents[1]])


def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path, write):
    private = write("private/page.html", "old")
    private.chmod(0o600)
    (link := tmp_path / "link.html").symlink_to(private)
    replace(link, "new")
    assert (link.is_symlink(), private.read_text(), private.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_failed_write_changes_nothing(tmp_path, write):
    page = write("page.html", "old")
    with pytest.raises(UnicodeError):
        replace(page, "\ud800")
    assert (page.read_text(), list(tmp_path.iterdir())) == ("old", [page])


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        replace(pipe, "new")
        assert (reader.read(), pipe.is_fifo()) == ("new", True)


def test_a_killed_writers_scratch_is_cleared_and_a_live_ones_is_not(tmp_path):
    with start_writing(tmp_path / "killed") as killed, start_writing(tmp_path / "live") as live:
        killed.kill()
        killed.wait()
        replace(tmp_path / "mine", "mine")
        live.communicate(b"\n")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"live": "theirs", "mine": "mine"}
