"""Trains the network and the kernel machine. Needs the `train` extra."""
