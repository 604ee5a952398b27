"""The work behind the commands. `main.py` registers them, and declares the flags of some."""
