"""Many questions from a file, resumably, on one machine or on Ray.

It may use `answerer` and what lies under it.
"""
