"""Readers of the public sea clutter data sets."""
