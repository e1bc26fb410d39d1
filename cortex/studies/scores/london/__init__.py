"""Identification across view and expression, in the London photographs."""
