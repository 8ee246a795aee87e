"""What happened to each object, derived from the evidence."""
