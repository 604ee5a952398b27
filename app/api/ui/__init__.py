"""The routes that serve HTML pages."""
