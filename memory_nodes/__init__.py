"""A robot's long-term memory of places and things."""
