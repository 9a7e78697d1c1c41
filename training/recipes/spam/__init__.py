"""Builds the bundled `spam` model."""
