"""Questions with two parts."""

import re

from kvqa.querying.reader import Reading

_JOINT = re.compile(r",? (?:and|&) |(?<=\?) (?:and )?", re.IGNORECASE)


def two_parts(reading: Reading) -> tuple[str, str] | None:
    """The question's halves, if the reader takes it to ask for two things."""
    question = reading.question
    joints = list(_JOINT.finditer(question))
    if reading.two_parts < 0.5 or not joints:
        return None
    joint = next((joint for joint in joints if question[joint.start() - 1] == "?"), joints[-1])
    return question[: joint.start()], question[joint.end() :]
