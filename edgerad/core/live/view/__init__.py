"""The live view: one read-only page, served from the board."""
