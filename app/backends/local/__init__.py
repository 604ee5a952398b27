"""Transformers models in this process. The only code that imports torch."""
