"""HTTP to a model server: connections, retries and limits on load."""
