"""Judges a report against a policy. Pure: no I/O and no clock."""
