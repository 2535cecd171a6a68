"""Training of the line network. A board never imports this package."""
