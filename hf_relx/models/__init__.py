"""The torch models, their processor and their pipeline."""

# Importing transformers registers the models, which must not start while one of them is half imported.
import transformers  # noqa: F401
