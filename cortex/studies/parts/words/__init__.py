"""The sentences and terms that the experiments' reports share."""
