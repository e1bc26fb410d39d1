"""The experiments of Leibo, Mutch & Poggio (2011), on class-specific invariance."""
