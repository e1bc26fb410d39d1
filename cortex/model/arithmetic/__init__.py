"""The fast ways to correlate, match and rank, on which the layers are built."""
