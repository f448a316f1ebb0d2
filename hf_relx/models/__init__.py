"""All that travels with a saved model. Files here import only their siblings, so transformers can copy them."""
