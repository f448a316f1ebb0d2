"""From passages to each family's NumPy inputs, and the settings that shape them. No torch and no transformers."""
