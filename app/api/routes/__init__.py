"""The JSON API: one module for each resource under `/v1`, and the health checks."""
