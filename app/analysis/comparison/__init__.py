"""Paired comparisons of runs on the same cases."""
