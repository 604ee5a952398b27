"""Durable jobs. The only package that imports DBOS, which is given ids and counts only."""
