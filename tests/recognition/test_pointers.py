import pytest

from kvqa.recognition.pointers import Pointer


@pytest.mark.parametrize(
    ("words", "position"),
    [
        ("the one on the left", (0, 0)),
        ("the right-hand carton", (0, -1)),
        ("the second from the right", (0, -2)),
        ("the upper one", (1, 0)),
        ("the bottle in the centre", (0, None)),
        ("this one right here", None),
        ("the leftovers", None),
        ("this laptop", None),
    ],
)
def test_a_position_is_read(words, position):
    assert Pointer.read(words).position == position
