"""Scoring an answerer on a benchmark, and the reports.

It may use `training`, `datasets`, `batch` and what lies under them.
"""
