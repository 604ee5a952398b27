"""Ways to reach a model, behind one protocol."""
