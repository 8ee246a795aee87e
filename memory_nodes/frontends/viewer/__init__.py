"""A page in the browser that shows a memory."""
