"""Experiments on faces that go past the two papers."""
