"""From scores to an answer, as pure functions: blending, confidence, declining and evidence.

It may use `reasoning` and what lies under it, and calls no vision model.
"""
