"""Chips, scenes and the targets in them."""
