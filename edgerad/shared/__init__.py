"""What pulses and images both use, and the core does without."""
