"""The command line. Commands parse and print; the work is in the library."""
