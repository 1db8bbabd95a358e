import pytest

from kvqa.decision.commonsense import is_for_the_eye
from kvqa.graphs.scene import Proposal
from kvqa.querying.reader import question_reader


@pytest.mark.parametrize(
    ("question", "reply", "expected"),
    [
        ("Is it raining?", "no", True),
        ("Is this where people sleep?", "yes", True),
        ("The cat is asleep, right?", "yes", True),
        ("How many chairs are there?", "three", True),
        ("Count the chairs.", "3", True),
        ("Why is the cow tied up?", "yes", False),
        ("Is this a duck or a goose?", "yes", False),
        ("Can you tell me what this is?", "yes", False),
        ("In which year was this invented?", "1903", False),
        ("Is it raining?", "umbrella", False),
    ],
)
def test_the_model_decides_alone_only_when_it_gives_the_yes_no_or_count_asked_for(question, reply, expected):
    assert is_for_the_eye(question_reader().read(question), [Proposal(reply, 0.6)]) == expected
