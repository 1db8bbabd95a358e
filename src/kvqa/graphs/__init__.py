"""The values that the stages share: facts, scene graphs, concept graphs and answers.

It may use `text`.
"""
