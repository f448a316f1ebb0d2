"""One training run: its options, tasks, stages, loop and calibration."""
