"""Scores of any model against real brains, behaviour and photographs."""
