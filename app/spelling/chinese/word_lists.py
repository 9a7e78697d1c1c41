"""Loading the TOML word lists of this package, and turning them into regular expressions."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path


def read_word_lists(file_name: str) -> dict[str, list[str]]:
    """Return the whitespace-separated entries of each key in the TOML file `file_name`."""
    table = tomllib.loads(Path(__file__).with_name(file_name).read_text("utf-8"))
    return {key: entries.split() for key, entries in table.items()}


def build_alternation(words: Iterable[str]) -> str:
    """Return a regular expression that matches any of `words`, preferring the longest."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})"
