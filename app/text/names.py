"""Names of columns and classes, compared as users type them."""

import unicodedata


def normalize_name(name: str) -> str:
    """Return a key that is equal for names that differ only in case, width or padding."""
    return unicodedata.normalize("NFKC", name).strip().casefold()
