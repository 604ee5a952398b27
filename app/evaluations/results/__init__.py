"""Reads a run back: as a grid for the analysis, a verdict, a comparison or an API reply."""
