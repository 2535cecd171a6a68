"""The estimators that users import."""
