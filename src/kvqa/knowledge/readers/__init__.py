"""Readers of the files that knowledge comes in."""
