"""Formats that hold pulses."""
