"""From a record to passages: sentences, words, windows, candidate pairs and the parse."""
