"""Reading a photo: its scene, proposals, printed text, codes and vectors.

It may use `models` and what lies under it.
"""
