"""Reads FHIR R4, as a Bundle or as bulk NDJSON, and makes a case of each DocumentReference."""

from app.importers.corpora.fhir.notes import read
from app.importers.corpora.fhir.resources import recognises

__all__ = ["read", "recognises"]
