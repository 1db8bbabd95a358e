"""Pretrained models behind small protocols, and the runtimes under them.

It may use `text` and `graphs`.
"""
