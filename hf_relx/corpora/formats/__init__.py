"""One reader a format. `hf_relx.corpora.reader` says what each provides."""
