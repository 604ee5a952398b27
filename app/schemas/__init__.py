"""The Pydantic models of requests, replies and stored documents, which every layer shares."""
