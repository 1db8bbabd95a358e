"""The tuned path for SmolVLM: its vision tower, and its prompts for the Llama decoder under it."""
