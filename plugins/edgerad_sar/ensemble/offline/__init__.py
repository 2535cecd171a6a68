"""Trains the network and the kernel machine. Needs the `nets` extra."""
