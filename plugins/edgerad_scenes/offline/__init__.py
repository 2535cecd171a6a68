"""Training and export. A board never imports this package."""
