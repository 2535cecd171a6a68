"""One self-contained HTML file for an evaluation or a comparison."""
