"""Tracks for chart plotters and traffic displays."""
