"""Readers and official scorers of the benchmarks.

It may use `batch`, `tabular` and what lies under them.
"""

from kvqa.datasets.benchmark import Benchmark, Prediction, Question, Submission
from kvqa.datasets.registry import open_benchmark

__all__ = ["Benchmark", "Prediction", "Question", "Submission", "open_benchmark"]
