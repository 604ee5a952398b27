"""Turns the files that users have into cases, variants and predictions."""
