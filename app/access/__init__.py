"""API keys, which decide who may call the service and as which team."""
