"""Getting onto a board: what it can keep up with, and what to carry to it."""
