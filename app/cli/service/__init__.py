"""Finds, starts and calls the service for a command."""
