"""Readers of whole SAR scenes, of where they lie, and of their labels."""
