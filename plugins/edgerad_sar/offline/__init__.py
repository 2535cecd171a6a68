"""Training and export for SAR. Needs the `train` extra."""
