"""The tuned path for Llama decoders, which SmolVLM and the language model both are: one search above two runtimes."""
