"""The model file, its self-check and the scorer."""
