"""The paper's estimators, for scikit-learn. Needs the `train` extra."""
