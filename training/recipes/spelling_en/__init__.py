"""Builds the bundled `spelling-en` model."""
