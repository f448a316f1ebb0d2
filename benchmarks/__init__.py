"""Speed and memory, beside plain baselines. Run with `make bench`."""
