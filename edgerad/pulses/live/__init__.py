"""A live stream of pulses: swapping models, recording, clips and timing."""
