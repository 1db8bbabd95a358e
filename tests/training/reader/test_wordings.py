import random

import pytest

from kvqa.querying.network import QuestionNetwork
from kvqa.querying.vocabulary import Comparator, Operation, Reach, Source, Tag
from kvqa.training.reader.augmenting import turned_round
from kvqa.training.reader.fitting import Trainer
from kvqa.training.reader.wordings import read_domains

WORDINGS = """== bees
T hives: Tag=H1; Maker>makers=M1; Mite Free=Y; Zq=12
T makers: ID=M1; Tel=555-0100
cell|makers.Tel||who do I ring about [t the orchard hive]
cell|Zq||how loud is it
cell|?Height||how tall is it
test||Mite Free no|any mites?
seen-count|||how many bees can you see
cell|Colour||a label that fits no column
"""


@pytest.fixture
def domain(write):
    return read_domains(write("bees.txt", WORDINGS))[0]


def test_marks_become_spans_and_a_bad_label_is_left_out(domain):
    call, _, tall, mites, seen = domain.wordings
    assert (call.text, call.spans) == ("who do I ring about the orchard hive", ((20, 36, Tag.THING),))
    assert domain.headings[call.targets[0]].reach == Reach.REFERRED
    assert domain.lacking[tall.targets[0]].header == "Height"
    assert (domain.headings[mites.tested].header, mites.comparator) == ("Mite Free", Comparator.NO)
    assert (seen.source, seen.operation) == (Source.SEEN, Operation.COUNT)


def test_a_flag_that_is_turned_round_turns_its_labels_too(domain):
    turned = [turned_round(domain, random.Random(seed)) for seed in range(30)]
    found = {(each.headings["hives.Mite Free"].header, each.wordings[3].comparator.name) for each in turned}
    assert found == {("Mite Free", "NO"), ("mite", "YES"), ("has mite", "YES"), ("contains mite", "YES")}


def test_training_learns_a_column_that_no_pretraining_could_know(domain, tmp_path):
    trainer = Trainer(QuestionNetwork())
    assert trainer.accuracies([domain])["target"] < 1
    trainer.fit(lambda epoch: [[domain]] * 20, [], 1, tmp_path / "progress.pt")
    assert set(trainer.accuracies([domain]).values()) == {1}
