"""Reasoners: one interface over batches of coupled graphs."""
