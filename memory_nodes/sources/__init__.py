"""Recordings as streams of frames."""
