"""Formats that hold SAR chips, and lists of chips."""
