"""The default method: a convolutional network and a kernel machine."""
