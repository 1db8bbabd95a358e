"""Questions in words, read by the shipped model. The thing is named or given, so no photo is looked at."""

import pytest

from kvqa import Answerer, InputError
from kvqa.graphs.scene import SceneGraph


@pytest.fixture(scope="module")
def ask(table_files):
    answerers = {name: Answerer(files, model="no/vision-model") for name, files in table_files.items()}

    def ask(question, about=None, choices=(), tables="workshop"):
        return answerers[tables].ask(SceneGraph(), question, choices, about)

    return ask


@pytest.mark.parametrize(
    ("question", "about", "answer"),
    [
        ("What is this?", "T-12", "Angle Grinder"),
        ("How heavy is it?", "T-11", "2.4 kg"),
        ("Who makes it?", "hammer drill", "Voltwerk"),
        ("What is the price of T-13?", "T-11", "$900.00"),
        ("This is the Nail Gun. What does it cost?", None, "$310.00"),
        ("What is the phone number of its shop?", "T-12", "555-0172"),
        ("And what would a nail gun set me back?", "T-11", "$310.00"),
        ("Which town is Kerf Repairs in?", None, "Aldwick"),
        ("Is it cordless?", "T-11", "yes"),
        ("Is it working?", "T-12", "no"),
        ("Does it weigh more than 50 kg?", "T-13", "yes"),
        ("Is the inspection overdue?", "T-12", "no"),
        ("Does the kit include a spanner?", "T-12", "yes"),
        ("Is it heavier than the Angle Grinder?", "T-11", "yes"),
        ("How many times has T-11 been repaired?", None, "3"),
        ("What was the most recent fault?", "T-11", "Brushes worn"),
        ("What have its repairs cost in total?", "T-11", "$67.25"),
        ("Which of our tools is the heaviest?", None, "Plate Compactor"),
        ("How many of our tools are cordless?", None, "2"),
        ("Which is lighter, this or the Angle Grinder?", "T-11", "Angle Grinder"),
        ("What else is from the same manufacturer?", "T-11", "Nail Gun"),
        ("What are its weight and price?", "T-11", "2.4 kg; $129.50"),
    ],
)
def test_a_question_is_read_and_computed(ask, question, about, answer):
    assert ask(question, about).answer == answer


@pytest.mark.parametrize(
    ("question", "about", "answer"),
    [
        ("Does it contain soy?", "Sesame Bar", "yes"),
        ("Is it soy free?", "Sesame Bar", "no"),
        ("Is it safe for someone with a soy allergy?", "Sesame Bar", "no"),
        ("Is it safe for someone with a soy allergy?", "Fudge", "yes"),
        ("Does it contain nuts?", "Fudge", "yes"),
        ("Does it contain milk?", "Fudge", "yes"),
        ("Does it contain milk?", "Oat Bite", None),
        ("Is it vegan?", "Fruit Chew", None),
        ("Is this milk fudge organic?", "Fudge", None),
        ("How much vitamin C does it have?", "Fudge", None),
    ],
)
def test_an_allergy_question_is_right_either_way_round_or_declined(ask, question, about, answer):
    assert ask(question, about, tables="snacks").answer == answer


@pytest.mark.parametrize(
    ("question", "about", "cause"),
    [
        ("How heavy is it?", "T-14", "no Wt (kg) for Nail Gun"),
        ("How tall is it?", "T-11", "Hammer Drill"),
        ("What is the price of the chainsaw?", "T-11", "do not list chainsaw"),
        ("What is the price of T-19?", "T-11", "do not list T-19"),
        ("What is the price?", "Jigsaw", "do not list Jigsaw"),
    ],
)
def test_a_refusal_gives_its_true_reason(ask, question, about, cause):
    answer = ask(question, about)
    assert answer.answer is None
    assert cause in answer.reason


def test_the_reading_is_shown_and_the_settling_cell_comes_first(ask):
    answer = ask("Does it weigh more than 50 kg?", "T-13")
    assert [step.base_query for step in answer.steps] == ["whether, for Plate Compactor, Wt (kg) is above 50 kg"]
    assert (answer.evidence[0].relation, answer.evidence[0].origin) == ("Wt (kg)", "tools.csv:4")
    assert "Read as: whether" in str(answer)


def test_a_question_with_two_parts_says_which_it_left(ask):
    answer = ask("What are its weight and price?", "T-14")
    assert answer.answer == "$310.00"
    assert "no Wt (kg) for Nail Gun" in answer.reason


def test_choices_are_matched_to_the_cell_and_never_guessed(ask):
    assert ask("How heavy is it?", "T-13", ["16", "61"]).answer == "61"
    assert "not among the choices" in ask("Who makes it?", "T-13", ["Voltwerk", "Acme"]).reason


def test_namesakes_answer_where_they_agree_and_are_named_where_they_differ(write):
    table = write("mugs.csv", "Name,Serial,Owner,Material\nMug,S-101,Ana,clay\nMug,S-102,Ben,clay\nJug,S-103,Ana,tin\n")
    answerer = Answerer([table])
    assert answerer.ask(SceneGraph(), "What material is it made of?", about="Mug").answer == "clay"
    assert "Mug (mugs.csv:2) or Mug (mugs.csv:3)?" in answerer.ask(SceneGraph(), "Who owns it?", about="Mug").reason


def test_a_comparative_is_of_two_things_and_never_of_the_whole_table(ask):
    assert ask("Which has the least sugar?", tables="snacks").answer == "Sesame Bar"
    assert ask("Which has less sugar?", tables="snacks").answer is None


def test_a_question_in_the_words_of_an_entry_gets_that_entry(ask):
    assert ask("When did the chuck start slipping?", "T-11").answer == "2023-04-02"


def test_about_without_a_table_is_an_error():
    with pytest.raises(InputError, match="Biscuit"):
        Answerer([]).ask(SceneGraph(), "Who owns it?", about="Biscuit")


def test_a_note_answers_about_a_part_of_the_thing_but_never_about_another_thing(write):
    table = write("pumps.csv", "Name,Site\nSump Pump,cellar\nHand Winch,dock\n")
    notes = write("care.md", "# Sump Pump\n\nClean the intake filter with a soft brush. Store it upright.\n")
    answerer = Answerer([table, notes])
    answer = answerer.ask(SceneGraph(), "What do I clean the intake filter with?", about="Sump Pump")
    assert "soft brush" in answer.answer
    assert answer.evidence[0].origin == "care.md:3"
    assert answerer.ask(SceneGraph(), "What do I clean it with?", about="Hand Winch").answer is None
