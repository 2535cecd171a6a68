"""Samples, pulses, captures, windows and the verdicts on them."""
