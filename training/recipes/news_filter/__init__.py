"""Builds the bundled `news-filter` model."""
