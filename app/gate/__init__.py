"""From a report and a policy to a verdict. Pure: no I/O and no clock."""
