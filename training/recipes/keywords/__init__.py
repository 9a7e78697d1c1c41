"""Builds the bundled `keywords` model."""
