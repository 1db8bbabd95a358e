"""Training a reasoner, its answer prior and its trust.

It may use `datasets`, `batch` and what lies under them.
"""
