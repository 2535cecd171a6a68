"""What pulses and images both use: the options for reading, files of arrays, and the VITA 49 packet."""
