import pytest

from kvqa.errors import InputError
from kvqa.reasoning import checkpoint
from kvqa.reasoning.checkpoint import FILE, REASONERS, SHIPPED, Checkpoint


@pytest.mark.parametrize("name", REASONERS)
def test_shipped_weights_are_small_and_survive_a_copy(name, tmp_path):
    assert (SHIPPED / name / FILE).stat().st_size < 20e6
    shipped = Checkpoint.load(name)
    shipped.save(tmp_path)
    assert Checkpoint.load(tmp_path).fingerprint() == shipped.fingerprint()


def test_shipped_weights_never_saw_the_test_set(data):
    from kvqa.datasets import open_benchmark

    tested = {question.uid for question in open_benchmark("okvqa", data / "okvqa").questions("val")}
    for name in REASONERS:
        learned = set(Checkpoint.load(name).trained_on)
        assert any(uid.startswith("okvqa:") for uid in learned)
        assert not learned & tested


def test_a_later_format_and_a_damaged_file_are_refused(tmp_path, monkeypatch):
    shipped = Checkpoint.load("mail")
    with monkeypatch.context() as later:
        later.setattr(checkpoint, "FORMAT", 99)
        shipped.save(tmp_path)
    with pytest.raises(InputError, match="format 99"):
        Checkpoint.load(tmp_path)
    (tmp_path / FILE).write_bytes((tmp_path / FILE).read_bytes()[:1000])
    with pytest.raises(InputError, match="damaged"):
        Checkpoint.load(tmp_path)
