"""The names under which model directories store arrays and features."""

_STORED_WORDS = {
    "original": "typed",
    "replacement": "meant",
    "replacements": "meant",
    "confident": "sure",
}


def to_stored_name(field_name: str) -> str:
    """Return the stored name of a field, such as `typed_length` for `original_length`."""
    return "_".join(_STORED_WORDS.get(word, word) for word in field_name.split("_"))
