"""From a grid of predictions to a report. Pure: no I/O and no clock."""
