"""Questions made up over small, varied graphs, from which a reasoner learns to read a graph that it has not seen."""

from kvqa.training.generated.negations import generate_negations
from kvqa.training.generated.question import GeneratedQuestion, Kind, Split
from kvqa.training.generated.table_questions import generate

__all__ = ["GeneratedQuestion", "Kind", "Split", "generate", "generate_negations"]
