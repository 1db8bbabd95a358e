"""The facts that a reasoner gets: linking, the answer prior, and building the concept graph.

It may use `knowledge` and what lies under it.
"""
