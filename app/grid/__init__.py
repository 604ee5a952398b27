"""A run's predictions as arrays, which is what metrics and the analysis read."""
