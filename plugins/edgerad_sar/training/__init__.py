"""What both classifiers need to train: altered copies, folds and projections. Needs the `train` extra."""
