"""Data-set folders."""
