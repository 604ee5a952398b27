"""MedFuzz (Ness et al., 2024): an attacker adds patient details to flip a model's answer."""
