"""The HTTP service. Its routes translate requests into calls on the packages below."""
