"""Turns the files that users have into cases, variants and predictions."""

from app.importers.dataset import Imported, read_cases
from app.importers.instructions import read_instructions
from app.importers.predictions import read_predictions
from app.importers.source import Source

__all__ = ["Imported", "Source", "read_cases", "read_instructions", "read_predictions"]
