"""Label probabilities from next-token probabilities, shared by vLLM and Transformers."""
