"""Measurements for the figures in docs/. Run each as `python -m benchmarks.FOLDER.NAME --help`."""
