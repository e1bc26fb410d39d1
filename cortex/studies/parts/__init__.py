"""What experiments are composed of: templates, pairs, observers and people."""
