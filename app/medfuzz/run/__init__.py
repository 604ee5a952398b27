"""Validates a fuzz request, runs its attacks and flip tests, and builds the API's responses."""
