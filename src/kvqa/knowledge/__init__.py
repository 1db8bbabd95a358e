"""Facts: reading, storing, linking, and the concept graph."""
