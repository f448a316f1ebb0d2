"""Relation extraction on the Hugging Face stack."""
