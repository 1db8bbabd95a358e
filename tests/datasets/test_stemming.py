import json

import pytest

from kvqa.datasets.stemming import AnswerStemmer
from kvqa.datasets.vqa_metric import normalise


@pytest.mark.parametrize(
    "answer, stem",
    [
        ("Racing.", "race"),
        ("running shoes", "run shoe"),
        ("the ponies", "pony"),
        ("flying", "fly"),
        ("benches", "bench"),
        ("a baker's knives", "baker knife"),
        ("tennis", "tennis"),
        ("spring", "spring"),
        ("5 years", "5 years"),
    ],
)
def test_rules_stem_words_that_were_never_seen(answer, stem):
    assert AnswerStemmer().stem(answer) == stem


def test_the_commonest_stem_of_a_seen_word_beats_the_rules():
    pairs = [("gloomings", "glum"), ("red gloomings", "red glum"), ("gloomings", "gloom"), ("atlas", "atlas")]
    assert AnswerStemmer(pairs).stem("atlas gloomings") == "atlas glum"


def test_stems_agree_with_held_out_training_answers(data):
    annotations = json.loads((data / "okvqa" / "mscoco_train2014_annotations.json").read_text())["annotations"]
    learned, held_out = [], []
    for annotation in annotations:
        part = held_out if annotation["image_id"] % 10 == 1 else learned
        part += [(human["raw_answer"], human["answer"]) for human in annotation["answers"]]
    for stemmer, least in ((AnswerStemmer(learned), 0.985), (AnswerStemmer(), 0.955)):
        assert sum(stemmer.stem(raw) == normalise(stem) for raw, stem in held_out) / len(held_out) > least
