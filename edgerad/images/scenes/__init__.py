"""Targets in whole SAR scenes."""
