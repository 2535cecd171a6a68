"""What flows: pulses, windows, chips, scenes, verdicts, records and training sets."""
