"""The panel of the live view for pulses."""
