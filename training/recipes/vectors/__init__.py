"""Builds the bundled word vectors."""
