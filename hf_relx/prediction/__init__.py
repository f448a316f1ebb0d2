"""Open a saved model, and predict or evaluate at any size: over several cores or processes, and resumably."""
