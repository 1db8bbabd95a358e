"""Training reasoners."""
