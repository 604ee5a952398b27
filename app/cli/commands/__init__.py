"""The commands, each with its flags. `main.py` registers them."""
