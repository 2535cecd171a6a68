"""What helps a plugin to train a network and to write it for a board."""
