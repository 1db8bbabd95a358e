import errno
import os
import subprocess
import sys

import pytest

from kvqa.errors import ModelError
from kvqa.models.conversions import converted


@pytest.fixture
def model(bare_home, write):
    return str(write("model/config.json", "{}").parent)


@pytest.fixture
def convert():
    def convert(source, folder):
        convert.calls += 1
        (folder / "graph.bin").write_bytes(b"weights")

    convert.calls = 0
    return convert


def test_a_form_is_made_once_even_if_its_files_are_touched(model, convert):
    os.utime(converted(model, "form", convert) / "graph.bin", (0, 0))
    converted(model, "form", convert)
    assert convert.calls == 1


@pytest.mark.parametrize("name", ["graph.bin", "manifest.json"])
@pytest.mark.parametrize("content", [None, b"", b"wei", b"WEIGHTS"])
def test_a_damaged_form_is_made_again(model, convert, name, content):
    file = converted(model, "form", convert) / name
    file.unlink()
    if content is not None:
        file.write_bytes(content)
        os.utime(file, (0, 0))  # a coarse clock would give it the time of the first write
    assert (converted(model, "form", convert) / "graph.bin").read_bytes() == b"weights"
    assert convert.calls == 2


def test_what_a_killed_conversion_leaves_is_cleared(model, convert, bare_home):
    program = f"""if True:
        import os
        from kvqa.models.conversions import converted
        converted({model!r}, "form", lambda _, folder: ((folder / "half.bin").touch(), os._exit(1)))"""
    subprocess.run([sys.executable, "-c", program])
    assert list(bare_home.rglob("half.bin"))
    converted(model, "form", convert)
    assert convert.calls == 1 and not list(bare_home.rglob("half.bin"))


def test_a_home_that_cannot_be_written_is_done_without(model, convert, bare_home):
    bare_home.write_text("a file in the folder's place stops even the superuser")
    assert (converted(model, "form", convert) / "graph.bin").read_bytes() == b"weights"


def test_a_full_disk_is_named_and_leaves_nothing(model, bare_home):
    def convert(source, folder):
        (folder / "half.bin").touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(ModelError, match="No space left"):
        converted(model, "form", convert)
    assert not list(bare_home.rglob("half.bin"))
