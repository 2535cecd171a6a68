"""Cuts pulses into windows, and screens those for faults."""
