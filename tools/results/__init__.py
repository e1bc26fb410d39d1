"""The manual's tables and pictures, made from runs: `python -m tools.results --help`."""
