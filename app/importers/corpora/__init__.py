"""Readers for the formats of known corpora, which fix what is the text and what is the label."""
