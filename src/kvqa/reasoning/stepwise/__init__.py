"""NSM and XNM, with the agents that augment their queries and the memory that augments their attention.

It may use the interface and the batches of `reasoning`.
"""
