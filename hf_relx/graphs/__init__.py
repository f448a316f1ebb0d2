"""From predictions to a table of triples and a graph of entities. No torch and no transformers."""
