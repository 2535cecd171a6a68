"""Frames to features to verdicts to tracks, for one input or many."""
