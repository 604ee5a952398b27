"""HTTP. Endpoints translate it, and do nothing more."""
