"""SAR images: the tasks `sar`, for chips, and `scene`."""
