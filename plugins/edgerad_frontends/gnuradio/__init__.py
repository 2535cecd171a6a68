"""GNU Radio's ZeroMQ sinks."""
