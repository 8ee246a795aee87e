"""Reading a question in English."""
