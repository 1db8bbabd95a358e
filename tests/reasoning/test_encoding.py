def test_a_fact_bears_on_a_question_that_asks_about_its_other_end(encoded):
    facts = "tabby IsA animal; tabby AtLocation sofa; tabby NotIsA animal"
    for question, expected in [("Which animal?", [True, False, False]), ("Which is no animal?", [True, False, True])]:
        graph = encoded(question, facts).concepts
        assert graph.bears(graph.nodes.index("tabby")).tolist() == expected
