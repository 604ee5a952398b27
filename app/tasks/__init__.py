"""Prompts from cases, and answers from replies. Pure: no I/O."""
