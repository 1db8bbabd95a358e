"""Two kinds of question that no cell answers: what the thing is, and what is to be seen."""

import numpy as np

from kvqa.models.encoders import TextEncoder

_NAMING = (
    "What is this?", "What is this called?", "Which one is this?", "What is the name of this?", "Identify this.",
    "Which item is in the photo?", "Do you recognise this?", "Tell me exactly what this is.",
)  # fmt: skip
_LOOKING = (
    "What color is it?", "How many are there in the photo?", "What is in the background?", "What is next to it?",
    "What is it lying on?", "What is the person doing?", "What is the person holding?", "What is the person wearing?",
    "Is there a person in the picture?", "Is it indoors or outdoors?", "What can you see in the photo?", "Is it red?",
    "Is it open or closed?", "What is the weather like in the picture?", "What shape is it?",
)  # fmt: skip


def intents(encoder: TextEncoder, question: str) -> tuple[float, float]:
    """How like a request to name the thing the question is, and how like one to look; as `Feature.PRIOR`s."""
    asked, *typical = encoder([question, *_NAMING, *_LOOKING]).astype(np.float32)
    naming, looking = np.split(np.array(typical) @ asked, [len(_NAMING)])
    return float(naming.max() - 0.4), float(looking.max() - 0.4)
