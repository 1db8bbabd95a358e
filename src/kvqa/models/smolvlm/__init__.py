"""The tuned path for SmolVLM: one decoding logic above two runtimes."""
