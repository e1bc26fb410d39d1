"""Analyses of what a model sees, most of them by its gradients."""
