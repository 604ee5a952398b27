"""Gets a model's predictions for cases: prompts that fit, the cache, and the calls."""
