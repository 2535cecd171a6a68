"""The half of the task `sea` that trains and measures."""
