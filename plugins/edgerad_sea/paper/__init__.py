"""The paper's detector: six features, metric learning and an ensemble of one-class SVMs."""
