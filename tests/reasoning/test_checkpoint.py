import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors import safe_open

from kvqa.errors import InputError
from kvqa.reasoning import checkpoint
from kvqa.reasoning.batch import collate
from kvqa.reasoning.checkpoint import FILE, SHIPPED, Checkpoint
from kvqa.reasoning.registry import REASONERS, build_reasoner


@pytest.mark.parametrize("name", REASONERS)
def test_shipped_weights_are_small_and_survive_a_copy(name, tmp_path):
    assert (SHIPPED / name / FILE).stat().st_size < 20e6
    shipped = Checkpoint.load(name)
    shipped.save(tmp_path)
    assert Checkpoint.load(tmp_path).fingerprint() == shipped.fingerprint()


@pytest.mark.parametrize(
    ("name", "logits"),
    [
        ("mail", [2.0736, 0.8804, 1.4552, -2.7458]),
        ("nsm", [1.2595, -2.9161, 0.1841, -4.0375]),
        ("xnm", [0.704, 0.4919, 1.1335, -0.2109]),
    ],
)
def test_a_checkpoint_of_format_1_scores_as_it_did_in_version_0_1(name, logits, encoded, encoder):
    """Version 0.1.0 wrote these files, and gave these logits."""
    folder = Path(__file__).parent / "format1" / name
    with safe_open(folder / FILE, "pt") as stored:
        assert json.loads(stored.metadata()["kvqa"])["format"] == 1
    loaded, encoder = Checkpoint.load(folder), type(encoder)(8)
    facts = "cat NotCapableOf bark; dog CapableOf bark; cat IsA pet"
    item = encoded("Which pet can bark?", facts, "dog next_to cat", encoder=encoder)
    assert loaded.reasoner(collate([item], encoder)).logits.tolist() == pytest.approx(logits, abs=0.005)
    assert (loaded.prior.answers, loaded.trust) == (["dog", "cat"], {"reasoner": 1.5})
    assert torch.equal(loaded.ranker.rarity, Checkpoint.load("mail").ranker.rarity)


def test_a_mail_of_format_1_without_settings_has_that_versions_width(tmp_path, monkeypatch):
    old = replace(Checkpoint.load("mail"), reasoner=build_reasoner("mail", 384, {"width": 96}), settings={})
    with monkeypatch.context() as earlier:
        earlier.setattr(checkpoint, "FORMAT", 1)
        old.save(tmp_path)
    assert Checkpoint.load(tmp_path).settings == {"width": 96}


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
