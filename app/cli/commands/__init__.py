"""The commands, other than `run`, `gate` and `compare`, and the work behind them."""
