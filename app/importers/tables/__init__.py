"""Reads files of rows and columns, and maps their columns to the parts of a case."""
