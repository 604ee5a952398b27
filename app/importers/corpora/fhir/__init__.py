"""Reads FHIR R4, as a Bundle or as bulk NDJSON, and makes a case of each DocumentReference."""
