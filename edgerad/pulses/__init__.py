"""Small targets in the pulses of a staring radar."""
