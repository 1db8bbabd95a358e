"""Readers and official scorers of the benchmarks."""
