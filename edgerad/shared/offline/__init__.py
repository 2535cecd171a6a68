"""What the tasks share to measure, check and draw their models. It needs the `train` extra."""
