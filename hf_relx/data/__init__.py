"""The record and the schema as types, and what every layer shares. No torch and no transformers."""
