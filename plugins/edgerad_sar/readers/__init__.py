"""Readers of the public SAR data sets."""
