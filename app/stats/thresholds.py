"""The cut-offs for warnings and lists that every kind of report shares."""

FEW_CASES = 30
LOW_LABEL_MASS = 0.5
MAX_CASES_LISTED = 20
# Whatever the request allowed, since a page and its warnings get passed around.
SMALLEST_GROUP_SHOWN = 10
ENOUGH_AS_LARGE = 10
"""With this many controls as large as the effect, more could not make a test significant."""
