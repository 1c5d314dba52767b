"""navmine beside its peers, and the papers' experiments. See `python -m benchmarks --help`."""
