"""The `/metrics` route, and the gauges that it reads from the database."""
