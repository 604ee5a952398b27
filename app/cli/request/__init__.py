"""Builds an API request from flags, data files and request files."""
