"""What flows: frames, verdicts, records and training sets."""
