"""Plumbing that knows nothing of radar."""
