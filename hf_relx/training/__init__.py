"""Training runs and experiments."""
