"""Finds files and their readers, listens for datagrams, and reads the description of a radar."""
