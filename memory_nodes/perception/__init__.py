"""When to look, and what a look finds."""
