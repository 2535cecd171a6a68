"""From detections to numbered targets."""
