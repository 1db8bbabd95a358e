"""Pretrained models behind small protocols."""
