"""Layouts that say for themselves what is the text and what is the label."""
