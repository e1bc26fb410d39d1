"""Heads, with their skin, hair and parts."""
