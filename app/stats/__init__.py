"""Confidence intervals and permutation tests. Nothing here knows about tasks or models."""
