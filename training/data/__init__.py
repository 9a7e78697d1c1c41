"""Training examples: labels, seed words, folds, term counts and on-disk blocks."""
