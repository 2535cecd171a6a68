"""What flows: pulses, windows, chips, records and training sets."""
