"""Builds the bundled `news` model."""
