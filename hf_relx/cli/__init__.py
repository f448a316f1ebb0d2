"""The hf-relx command."""
