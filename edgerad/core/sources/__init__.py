"""Finds files and their readers, and reads the description of a radar."""
