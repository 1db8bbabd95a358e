from math import log

import pytest

from kvqa.models.protocols import Reply
from kvqa.perception.proposals import merge


def test_spellings_add_up_under_the_greedy_one():
    replies = [Reply("Ride.", log(0.2)), Reply("Work.", log(0.3)), Reply("RIDING", log(0.25)), Reply(".", log(0.1))]
    assert merge(replies) == (("ride", pytest.approx(0.45)), ("work", pytest.approx(0.3)))
