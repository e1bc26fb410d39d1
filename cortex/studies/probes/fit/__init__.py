"""Observers fitted to people's answers."""
