"""The whole product, with the default model and the shipped weights."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from kvqa import Answerer, InputError
from kvqa.answerer import Request
from kvqa.cli.main import main
from kvqa.graphs.scene import RELATIONS, SceneGraph
from kvqa.home import DATA
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.graph import Graph

CAT, COFFEE, ROCKET = (DATA / "samples" / f"{name}.jpg" for name in ("cat", "coffee", "rocket"))
EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="module")
def answerer():
    return Answerer()


@pytest.fixture(scope="module")
def things(answerer):
    return answerer.using([EXAMPLES / "things.csv", EXAMPLES / "countries.csv"])


def test_a_photo_gets_an_answer_a_scene_and_real_evidence(answerer):
    answer = answerer.ask(ROCKET, "Where will this vehicle go?")
    assert (answer.answer, answer.source, answer.calibrated) == ("space", "knowledge", True)
    assert len(answer.scene.entities) >= 3
    assert len(answer.scene.triples) >= 5
    assert {triple.relation for triple in answer.scene.triples} <= set(RELATIONS)
    starter = Knowledge.open(["starter"]).commonsense
    assert answer.evidence[0] in starter.facts(starter.around(starter.find(["rocket"]), 1000).ref)


def test_yes_and_no_come_from_the_vision_model(answerer):
    answers = [answerer.ask(CAT, f"Is this a {animal}?") for animal in ("cat", "giraffe")]
    assert [(each.answer, each.source, each.evidence) for each in answers] == [
        ("yes", "model", ()),
        ("no", "model", ()),
    ]


def test_a_choice_is_returned_as_written(answerer):
    assert answerer.ask(CAT, "What does it hunt?", ["Whales", "Small Mice", "Oak trees"]).answer == "Small Mice"


def test_a_recorded_scene_needs_no_vision_model():
    answer = Answerer(model="no/such-model").ask(SceneGraph(entities=("tennis racket", "court")), "What sport is this?")
    assert (answer.answer, answer.calibrated) == ("tennis", False)


def test_the_answer_comes_from_the_table_cites_its_row_and_follows_an_edit(answerer, tmp_path):
    table = tmp_path / "facts.csv"
    for toy in ("Zorblax Ball", "Quuxel 007"):
        table.write_text(
            f"head,relation,tail\ncat,sleeps in,the Vexmoor\ncat,favourite toy,{toy}\ndog,favourite toy,Grib\n"
        )
        answer = answerer.using([table]).ask(CAT, "Which toy does this animal like best?")
        assert (answer.answer, answer.source, answer.evidence[0].origin) == (toy, "knowledge", "facts.csv:3")


def test_two_hops_cross_tables(things):
    answer = things.ask(COFFEE, "What is the capital of the country this comes from?")
    assert answer.answer == "Rome"
    assert [fact.origin for fact in answer.evidence[:2]] == ["countries.csv:4", "things.csv:3"]


def test_a_named_entity_wins_over_the_one_in_the_photo(things):
    assert things.ask(CAT, "Who owns Pathfinder?").answer == "the launch team"


@pytest.mark.parametrize(
    ("question", "word"), [("What is its insured value?", "insured value"), ("What is its chip number?", "Biscuit")]
)
def test_an_empty_cell_and_a_missing_column_are_declined(things, question, word):
    answer = things.ask(CAT, question)
    assert answer.answer is None
    assert word in answer.reason


def test_an_unlisted_thing_is_declined_but_what_is_visible_is_answered(answerer, cases):
    museum = answerer.using([cases / "tables" / "reference.csv"])
    assert museum.ask(ROCKET, "What is its inventory number?").answer is None
    assert museum.ask(ROCKET, "What color is the sky?").answer == "blue"


def test_a_bad_request_costs_only_itself(answerer, cases):
    photos = [CAT, cases / "photos" / "refuse-truncated.jpg", cases / "photos" / "exif-rotated.jpg"]
    first, broken, rotated = answerer.ask_many(Request(photo, "What animal is this?") for photo in photos)
    assert first == answerer.ask(CAT, "What animal is this?")
    assert first.answer == rotated.answer == "cat"
    assert isinstance(broken, InputError)


@pytest.mark.parametrize("name", ["tiny.png", "panorama.jpg"])
def test_odd_shapes_are_answered(answerer, cases, name):
    assert answerer.using(always_answer=True).ask(cases / "photos" / name, "What is this?").answer


@pytest.mark.parametrize(("question", "cause"), [(" ", "empty"), ("why" * 700, "2,000")])
def test_a_bad_question_is_one_line(question, cause):
    result = CliRunner().invoke(main, ["ask", str(CAT), question], catch_exceptions=False)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


WATCHED = """
import sys
sys.addaudithook(lambda event, _: event in {"socket.connect", "socket.getaddrinfo", "os.fork"} and print(event))
from kvqa.cli.main import main
main(standalone_mode=False)
assert "transformers" not in sys.modules and not sys.modules["openvino_telemetry"]
"""


def test_a_warm_run_opens_no_connection(answerer, tmp_path):
    answerer.warm_up()
    command = [
        sys.executable,
        "-c",
        WATCHED,
        "ask",
        ROCKET,
        "Where is it going?",
        "--json",
        "--html",
        tmp_path / "a.html",
    ]
    (line,) = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert json.loads(line)["answer"] in (tmp_path / "a.html").read_text()


def test_the_answer_loses_most_without_the_fact_that_it_cites():
    facts = [("rocket", "HasA", "engine"), ("rocket", "AtLocation", "space"), ("tower", "MadeOf", "steel")]

    def ask(kept):
        answerer = Answerer(Knowledge(commonsense=Graph.from_facts(kept, "facts")))
        return answerer.ask(SceneGraph(entities=("tower", "rocket")), "What here has an engine?", ["tower", "rocket"])

    whole, *lacking = (ask([fact for fact in facts if fact != gone]) for gone in (None, *facts))
    assert [(fact.head, fact.relation, fact.tail) for fact in whole.evidence] == facts[:1]
    shares = [{each.answer: each.confidence for each in answer.candidates}.get("rocket", 0) for answer in lacking]
    assert shares[0] < min(whole.confidence, *shares[1:])
