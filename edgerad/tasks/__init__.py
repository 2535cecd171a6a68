"""The only code that knows a kind of frame."""
