"""What a worker does with a stored evaluation: predictions, then the report."""
