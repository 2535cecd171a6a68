"""Measures a model against labelled data."""
