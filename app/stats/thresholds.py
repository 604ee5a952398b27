"""The cut-offs for warnings and lists that every kind of report shares."""

FEW_CASES = 30
LOW_LABEL_MASS = 0.5
MAX_CASES_LISTED = 20
