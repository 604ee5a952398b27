"""Finds labels and lists in a model's replies and in callers' data."""
