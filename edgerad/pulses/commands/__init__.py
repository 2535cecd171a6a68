"""The commands `convert` and `label`, and what `inspect` shows of a capture."""
