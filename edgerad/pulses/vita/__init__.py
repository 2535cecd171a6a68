"""The VITA 49.2 profile: frames into packets, and packets back into frames."""
