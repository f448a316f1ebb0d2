"""Readers that turn annotation formats into records."""
