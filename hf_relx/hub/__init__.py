"""A model's files, its bundled code, its card and the upload."""
