"""Everyday questions through the whole product: reading, describing and declining."""

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw, ImageFilter

from kvqa import Answerer
from kvqa.cli.main import main
from kvqa.graphs.scene import SceneGraph
from kvqa.home import DATA

CAT, COFFEE = (DATA / "samples" / f"{name}.jpg" for name in ("cat", "coffee"))
LINES = [
    "IBUPROFEN 200 mg tablets",
    "Take 2 tablets every 6 hours",
    "with food.",
    "Contains lactose.",
    "Use by 11/2027",
]


@pytest.fixture(scope="module")
def answerer():
    return Answerer()


@pytest.fixture(scope="module")
def label():
    image = Image.new("RGB", (900, 600), "white")
    ImageDraw.Draw(image).multiline_text((60, 80), "\n".join(LINES), "black", spacing=36, font_size=52)
    return image


def test_the_text_is_read_out_in_order(answerer, label):
    answer = answerer.ask(label, "Could you read this out?")
    assert answer.answer == (
        "IBUPROFEN 200 mg tablets. Take 2 tablets every 6 hours with food. Contains lactose. Use by 11/2027"
    )


@pytest.mark.parametrize(
    ("question", "span", "line"),
    [("Which drug is it?", "IBUPROFEN", 0), ("How often do I take them?", "every 6 hours", 1)],
)
def test_a_label_gives_its_own_words_and_cites_their_line(answerer, label, question, span, line):
    answer = answerer.ask(label, question)
    assert (answer.answer, answer.source) == (span, "scene")
    assert answer.evidence[0].tail.startswith(LINES[line])


def test_a_dose_that_the_label_does_not_give_is_declined(answerer, label):
    answer = answerer.ask(label, "How many can my toddler have?")
    assert answer.answer is None and "pharmacist" in answer.reason


def test_an_allergy_gets_no_yes_but_the_line_that_bears_on_it(answerer, label):
    answer = answerer.ask(label, "I can't have lactose. Are these OK for me?")
    assert (answer.answer, [fact.tail for fact in answer.evidence]) == (None, ["Contains lactose."])


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("I'm allergic to nuts, may I drink it?", "allergy"),
        ("Has this gone off, or is it safe to drink?", "safe to eat or drink"),
        ("Welche Farbe hat die Tasse?", "English"),
        ("What colour is the giraffe?", "no giraffe"),
        ("Read it to me.", "No text"),
    ],
)
def test_what_cannot_be_told_is_declined_with_its_reason_unless_a_guess_is_wanted(answerer, question, cause):
    answer = answerer.ask(COFFEE, question)
    assert answer.answer is None and cause in answer.reason
    assert answerer.using(always_answer=True).ask(COFFEE, question).answer


@pytest.mark.parametrize("question", ["What colour is the saucer?", "Is there a giraffe?", "Is this café au lait?"])
def test_a_sound_question_is_answered(answerer, question):
    assert answerer.ask(COFFEE, question).answer


def test_a_poor_photo_is_declined_by_its_flaw(answerer):
    cat = Image.open(CAT)
    noise = np.random.default_rng(0).integers(0, 14, (900, 1200, 3), np.uint8)
    photos = {
        "dark": Image.fromarray(noise),
        "plain surface": Image.fromarray(noise + 200),
        "blurred": cat.filter(ImageFilter.GaussianBlur(cat.width / 100)),
    }
    for cause, photo in photos.items():
        answer = answerer.ask(photo, "What is this?")
        assert answer.answer is None and cause in answer.reason


def test_a_description_is_a_sentence_or_two_without_the_models_formula(answerer):
    text = answerer.ask(CAT, "Describe this for me.").answer
    assert "cat" in text and "we can see" not in text and 1 <= text.count(".") <= 2


def test_the_command_declines_unless_told_to_guess(tmp_path):
    Image.new("RGB", (64, 64)).save(black := tmp_path / "black.png")
    declined, guessed = (
        CliRunner().invoke(main, ["ask", str(black), "Is it a cat?", *more]).stdout
        for more in ([], ["--always-answer"])
    )
    assert declined.startswith("No answer. The photo is too dark") and not guessed.startswith("No answer")


def test_a_recorded_scene_is_reasoned_over_and_its_captions_are_not_read_back(answerer):
    scene = SceneGraph("A fox sits in the snow.", ("fox", "snow"))
    answer = answerer.ask(scene, "What objects are in this image?")
    assert answer.answer in answer.considered
