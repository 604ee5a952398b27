"""The cut-offs that the reports of every kind of run share."""

FEW_CASES = 30
LOW_LABEL_MASS = 0.5
MAX_CASES_LISTED = 20
