"""The command line: a thin client of the API, and the commands that start the service."""
