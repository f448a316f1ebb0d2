"""The HTTP service behind `hf-relx serve`. It reaches the model only through an `Extractor`."""
