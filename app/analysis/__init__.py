"""Turns a grid of predictions into a report. Pure: no I/O and no clock."""
