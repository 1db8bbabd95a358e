"""Graphs of triples, such as common sense: statements are indexed into segments, which a `Graph` queries together.

It may use `arrays`.
"""

from kvqa.knowledge.graph.queries import Edges, Graph

__all__ = ["Edges", "Graph"]
