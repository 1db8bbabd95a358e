import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from kvqa import Answerer
from kvqa.cli.main import main
from kvqa.datasets import Question
from kvqa.decision.trust import confidences
from kvqa.graphs.scene import SceneGraph, Triple
from kvqa.knowledge.base import Knowledge
from kvqa.knowledge.graph import Graph
from kvqa.reasoning.checkpoint import Checkpoint
from kvqa.reasoning.mail import Mail
from kvqa.retrieval.ranker import FactRanker
from kvqa.training.loop import Schedule, fit
from kvqa.training.perceived import PerceivedQuestion
from kvqa.training.ranker import fact_scores
from kvqa.training.training_set import FOLDS, TrainingSet
from kvqa.training.trust import fit_trust

SOUNDS = {"dog": "woof", "cat": "miaow", "cow": "moo", "duck": "quack"}
QUESTION = "What sound does it make?"


def sound_questions():
    return [
        PerceivedQuestion(
            Question(id=str(n), uid=f"t:{n}", text=QUESTION, image=str(n), answers={sound: 1}),
            SceneGraph(entities=(animal,)),
        )
        for n, (animal, sound) in enumerate([*SOUNDS.items()] * 8)
    ]


def graphs_of(given):
    training_set = TrainingSet.with_new_prior(given)
    starter = Knowledge.open(["starter"]).commonsense
    training_set.teach_ranker([(given, starter)])
    training_set.add(given, starter)
    return training_set


@pytest.fixture(scope="module")
def training_set():
    return graphs_of(sound_questions())


def same_graph(first, second):
    one, other = first.encoded.concepts, second.encoded.concepts
    return all(np.array_equal(value, vars(other)[name]) for name, value in vars(one).items())


def test_removing_the_labels_leaves_every_graph_unchanged(training_set):
    blind = replace(training_set, examples=[])
    unlabelled = [item._replace(question=replace(item.question, answers={})) for item in sound_questions()]
    blind.add(unlabelled, Knowledge.open(["starter"]).commonsense)
    assert all(map(same_graph, blind.examples, training_set.examples))
    assert not any(example.scores.any() for example in blind.examples)


def test_a_questions_own_answer_does_not_reach_its_graph_through_the_prior(training_set):
    first, *rest = sound_questions()
    changed = [first._replace(question=replace(first.question, answers={"zorblax": 9})), *rest]
    other = replace(TrainingSet.with_new_prior(changed), ranker=training_set.ranker)
    other.add(changed, Knowledge.open(["starter"]).commonsense)
    assert "zorblax" in other.prior.answers
    assert same_graph(other.examples[0], training_set.examples[0])


@pytest.mark.parametrize("untaught", ["fit_ranker", "fit_reranker"])
def test_nor_through_either_stage_of_the_fact_ranker(training_set, untaught, monkeypatch):
    monkeypatch.setattr(f"kvqa.training.training_set.{untaught}", lambda *_: None)
    first, *rest = sound_questions()
    facts = [("dog", "CapableOf", "bark"), ("dog", "AtLocation", "kennel"), ("cat", "CapableOf", "purr")]
    graph, graphs = Graph.from_facts(facts, "t"), []
    for answer in ("bark", "kennel"):
        torch.manual_seed(0)
        changed = [first._replace(question=replace(first.question, answers={answer: 1})), *rest[:7]]
        other = replace(training_set, ranker=FactRanker(FOLDS).eval(), trained_on=[], examples=[])
        other.teach_ranker([(changed, graph)])
        other.add(changed, graph)
        graphs.append(other.examples)
    same = list(map(same_graph, *graphs))
    assert same[0] and not all(same)


def test_the_prior_learns_to_answer_with_whatever_is_seen():
    things = "cat dog cow bus car cup hat pen bed fox owl pig".split()  # noqa: SIM905

    def scene(thing):
        return SceneGraph(entities=(thing,), triples=(Triple("scene", "includes", thing),))

    given = [
        PerceivedQuestion(
            Question(id=str(at), uid=f"t:{at}", text="What is this?", image=str(at), answers={thing: 1}), scene(thing)
        )
        for at, thing in enumerate(things * 4)
    ]
    prior, encoder = (made := TrainingSet.with_new_prior(given)).prior, made.encoder
    # The two scenes have almost the same vector, but only one holds an answer.
    mentioned, plain = (prior.rank(encoder, "What is this?", scene("gravel " * 20 + end)) for end in ("owl", "owlet"))
    assert prior.mentions("A cup or a hat?", scene("black cats"))[:, :3].tolist() == [
        [prior.index["cat"], -1, -1],
        [prior.index["cup"], prior.index["hat"], -1],
    ]
    assert mentioned[prior.index["owl"]] > plain[prior.index["owl"]] + 0.5


def test_a_supporting_fact_is_known_by_its_id_where_the_store_words_it_otherwise():
    graph = Graph.from_facts([("beer", "IsA", "drinks"), ("beer", "HasA", "foam")], "t")
    edges = graph.around(graph.find(["beer"]), 9)
    gold = {"facts": (Triple("Beer", "IsA", "Category:Drinks"),), "fact_ids": ("1",)}
    scores = fact_scores(
        graph, edges, Question(id="1", uid="t:1", text="Which drink?", image="1", answers={"beer": 1}, **gold)
    )
    assert [fact.tail for fact in graph.facts(edges.ref[scores[: len(edges)] > 0])] == ["drinks"]


def test_a_stopped_run_ends_with_the_same_weights(training_set, tmp_path):
    def run(resume, after_epoch=lambda: None):
        torch.manual_seed(0)
        mail = Mail(training_set.encoder.size, width=16)
        fit(mail, training_set.examples, training_set.encoder, Schedule(epochs=2, batch=8), resume, after_epoch)
        return mail.state_dict()

    with pytest.raises(ZeroDivisionError):
        run(tmp_path / "state", lambda: 1 / 0)
    epochs = []
    torch.testing.assert_close(run(tmp_path / "state", lambda: epochs.append(1)), run(None))
    assert len(epochs) == 1


def test_the_command_trains_on_a_questions_file_and_keeps_what_exists(tmp_path):
    rows = [
        {"image": f"{each.question.id}.jpg", "question": QUESTION, "answers": [*each.question.answers]}
        for each in sound_questions()
    ]
    scenes = [
        {"image": f"{each.question.id}.jpg", "objects": [{"name": each.scene.entities[0]}]}
        for each in sound_questions()
    ]
    for name, records in (("q.jsonl", rows), ("s.jsonl", scenes)):
        (tmp_path / name).write_text("\n".join(map(json.dumps, records)))
    command = f"train {tmp_path}/q.jsonl --scenes {tmp_path}/s.jsonl --out {tmp_path}/out --set layers=2".split()
    assert CliRunner().invoke(main, command, catch_exceptions=False).exit_code == 0
    assert Checkpoint.load(tmp_path / "out").settings == {"layers": 2}
    answerer = Answerer(reasoner=tmp_path / "out")
    assert {animal: answerer.ask(SceneGraph(entities=(animal,)), QUESTION).answer for animal in SOUNDS} == SOUNDS
    assert len(answerer.trained_on) == 32
    published = [
        *command[:-4],
        "--out",
        f"{tmp_path}/published",
        "--as-published",
        "--reasoner",
        "nsm",
        "--epochs",
        "1",
    ]
    assert CliRunner().invoke(main, published, catch_exceptions=False).exit_code == 0
    loaded = Checkpoint.load(tmp_path / "published")
    assert (loaded.prior.answers, loaded.reasoner.direct, loaded.reasoner.search) == ([], None, 3)
    assert "already holds" in CliRunner().invoke(main, command).output


def test_generated_negations_hold_their_answers(training_set):
    generated = replace(training_set, examples=[])
    generated.add_negations(5)
    assert [example.any_of and example.scores.any() for example in generated.examples] == [True] * 10


def test_training_on_a_table_is_refused_with_the_way_on(tmp_path, cases):
    table = str(cases / "tables" / "reference.csv")
    result = CliRunner().invoke(main, ["train", "okvqa", "--knowledge", table, "--out", str(tmp_path / "out")])
    assert result.exit_code == 1 and "reference.csv: your own tables need no training" in result.output
    assert not (tmp_path / "out").exists()


def test_trust_finds_the_signal_that_matters_and_how_often_it_is_right():
    random = np.random.default_rng(0)
    tables = [{name: random.normal(size=5).astype(np.float32) for name in ("probability", "seen")} for _ in range(600)]
    for table in tables:
        table["greedy"] = np.eye(5, dtype=np.float32)[0]
        table["language model's probability"] = table["reasoner's probability"] = np.zeros(5, np.float32)
    scores = [np.eye(5, dtype=np.float32)[0 if random.random() < 0.7 else 1 + n % 4] for n in range(600)]
    trust = fit_trust(tables, scores)
    assert np.mean([confidences(table, trust)[0] for table in tables]) == pytest.approx(0.7, abs=0.05)
