import json

import pytest
from safetensors import safe_open

from kvqa.errors import InputError
from kvqa.graphs.coupled import CoupledGraphs
from kvqa.graphs.scene import SceneGraph, Triple
from kvqa.knowledge.graph import Graph
from kvqa.reasoning import checkpoint
from kvqa.reasoning.batch import collate
from kvqa.reasoning.checkpoint import FILE, SHIPPED, Checkpoint
from kvqa.reasoning.encoding import encode
from kvqa.reasoning.registry import REASONERS
from kvqa.retrieval.concepts import ConceptBuilder


@pytest.mark.parametrize("name", REASONERS)
def test_shipped_weights_are_small_and_survive_a_copy(name, tmp_path):
    assert (SHIPPED / name / FILE).stat().st_size < 20e6
    shipped = Checkpoint.load(name)
    shipped.save(tmp_path)
    assert Checkpoint.load(tmp_path).fingerprint() == shipped.fingerprint()


@pytest.mark.parametrize(
    ("name", "logits"),
    [("mail", [-2.1725, -1.3247, -7.2102]), ("nsm", [-2.4297, -4.0265, -6.9267]), ("xnm", [-0.3003, -0.2595, -6.5263])],
)
def test_a_checkpoint_of_format_1_scores_as_it_did_in_version_0_1(name, logits, encoder):
    with safe_open(SHIPPED / name / FILE, "pt") as stored:
        assert json.loads(stored.metadata()["kvqa"])["format"] == 1
    loaded = Checkpoint.load(name)
    encoder = type(encoder)(loaded.size)
    facts = [fact.split() for fact in ("cat NotCapableOf bark", "dog CapableOf bark", "cat IsA pet", "pet HasA home")]
    question, scene = "Which pet cannot bark?", SceneGraph("", ("dog", "cat"), (Triple("dog", "next_to", "cat"),))
    builder = ConceptBuilder(Graph.from_facts(facts, "t"), loaded.prior, encoder)
    graphs = CoupledGraphs(question, scene, builder.build(question, scene, ["cat", "dog", "pet"]), negated=True)
    reasoning = loaded.reasoner(collate([encode(graphs, encoder)], encoder))
    assert reasoning.logits[:3].tolist() == pytest.approx(logits, abs=0.005)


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
