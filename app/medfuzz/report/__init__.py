"""Turns finished attacks into a report and a verdict. Pure: no I/O and no clock."""
