"""Tables and queries. Every function takes a connection: callers own the transaction."""
