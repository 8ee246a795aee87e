"""Camera models and rigid transforms."""
