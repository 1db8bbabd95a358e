from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from kvqa.reasoning.batch import collate
from kvqa.reasoning.stepwise.agents import KEEP, Agent, Choice, Source, base_queries, reward

CHAIN = "pet IsA dog; frisbee near dog; frisbee UsedFor fun; fun near park; moon near sky"


def source(item, encoder, distance=3, copies=1):
    batch = collate([item] * copies, encoder)
    return Source.of(batch.concepts, batch.question, batch.words[:, :1], distance)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("What is this cake for?", "cake cake cake cake"),
        ("Which one can carry goods?", "carry carry goods goods"),
        ("Which object can work without water?", "object work without water"),
        ("Where from?", "where where from from"),
    ],
)
def test_base_queries_are_content_words_in_the_questions_order(encoded, encoder, question, expected):
    item = encoded(question, CHAIN)
    batch = collate([item, encoded("a much longer question than any of the others here", CHAIN)], encoder)
    assert [item.words[at] for at in base_queries(batch, 4)[0]] == expected.split()


def test_of_many_words_the_four_most_like_the_question_are_kept(encoded, encoder):
    batch = collate([encoded("red dough tomato sauce soft cheese", CHAIN)], encoder)
    batch = replace(batch, question=batch.words[:, [1, 2, 3, 5]].sum(1))
    assert base_queries(batch, 8).tolist() == [[1, 1, 2, 2, 3, 3, 5, 5]]


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=10), st.integers(0, 5))
def test_a_dictionary_holds_the_nodes_within_the_distance(encoded, encoder, pairs, distance):
    item = encoded("n0", ";".join(f"n{a} near n{b}" for a, b in pairs), nodes=[f"n{n}" for n in range(8)])
    near = {0}
    for _ in range(distance):
        near |= {end for pair in pairs if near & set(pair) for end in pair}
    assert source(item, encoder, distance).dictionary[:, 0].tolist() == [n in near for n in range(8)]


def test_an_unlinked_word_starts_from_its_nearest_node(encoded, encoder):
    item = encoded("pet", CHAIN)
    item = replace(
        item, concepts=replace(item.concepts, nodes=["cat", "dog", "disc", "fun", "park", "pet rock", "sky"])
    )
    assert source(item, encoder, 1).dictionary[:, 0].nonzero().flatten().tolist() == [5, 6]


def test_an_agent_explores_its_dictionary_and_nothing_else(encoded, encoder):
    agent = Agent(encoder.size, 8)
    agent.cosines.data.zero_()
    choice = agent(source(encoded("pet", CHAIN), encoder, distance=2, copies=200), explore=True)
    assert set(choice.nodes[:, 0].where(choice.nodes[:, 0] == KEEP, choice.nodes[:, 0] % 7).tolist()) == {KEEP, 0, 1, 2}


def test_eta_trades_likeness_to_the_question_for_likeness_to_the_source(encoded, encoder):
    given = source(encoded("pet", CHAIN), encoder)
    graphs = replace(given.graphs, texts=torch.tensor([[2**0.5, 0]]).expand(7, -1))
    given = replace(given, graphs=graphs, base=torch.tensor([[[2.0, 0]]]), centre=torch.tensor([[0, 5.0]]))
    choice = Choice(torch.tensor([[1]]), torch.tensor([[[3.0, 4]]]), torch.zeros(1, 1))
    rewards = [reward(given, choice, torch.tensor([0.5]), eta).item() for eta in (0, 0.25, 1)]
    assert rewards == pytest.approx([1.1, 1.125, 1.2])


def test_a_replacement_earns_nothing_for_being_its_own_nearest_node(encoded, encoder):
    given = source(encoded("pet", CHAIN), encoder)
    own = given.graphs.texts[given.graphs.text[1]][None, None]
    earned = reward(given, Choice(torch.tensor([[1]]), own, torch.zeros(1, 1)), torch.zeros(1), eta=1)
    assert 2 * earned - torch.cosine_similarity(own[0], given.centre) < 0.5
