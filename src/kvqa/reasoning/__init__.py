"""MAIL, NSM and XNM behind one interface over batches of coupled graphs, and their checkpoints.

It may use `retrieval` and what lies under it.
"""
