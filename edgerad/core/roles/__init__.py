"""One small base class for each thing that a plugin can be."""
