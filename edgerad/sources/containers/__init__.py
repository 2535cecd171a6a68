"""General array files, which may hold a capture or a chip."""
