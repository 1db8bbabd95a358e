"""Readers and official scorers of the benchmarks."""

from kvqa.datasets.benchmark import Benchmark, Prediction, Question, Submission
from kvqa.datasets.registry import open_benchmark

__all__ = ["Benchmark", "Prediction", "Question", "Submission", "open_benchmark"]
