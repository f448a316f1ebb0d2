"""From records to predictions, above any back end. No torch and no transformers."""
