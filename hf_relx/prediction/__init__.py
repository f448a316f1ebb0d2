"""Prediction at any size: over several cores or processes, and resumable."""
