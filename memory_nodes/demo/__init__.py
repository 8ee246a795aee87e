"""A small recording, and a tour of what a memory of it can tell."""
