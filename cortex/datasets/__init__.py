"""Measurements and photographs from outside the package: how to get, verify and read them."""
