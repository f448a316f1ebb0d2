"""Scores, their uncertainty and their reports."""
