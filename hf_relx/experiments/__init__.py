"""Recipes: several variants and seeds of a training run, and their tables."""
