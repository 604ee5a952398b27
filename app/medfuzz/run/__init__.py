"""Checks a fuzz request, runs its attacks and tests, and shapes its replies."""
