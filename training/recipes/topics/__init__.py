"""Builds the bundled `topics` model."""
