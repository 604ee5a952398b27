"""The shapes of requests and replies, shared by every layer."""
