"""Features, dissimilarity matrices and stimuli, for use elsewhere."""
