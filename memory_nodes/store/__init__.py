"""The memory file. All SQL lives here."""
