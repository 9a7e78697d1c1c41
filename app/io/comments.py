"""Removing comments from the lines of word lists and rules files."""

import re

# Quoted text is matched first, so that a # in it starts no comment. C#, #5 and #话题# start none.
_QUOTE_OR_COMMENT = re.compile(
    r"""
    ("[^"]*"|“[^“”]*”)
    | (?: ^[#＃]+(?=\s) | (?<=\s)(?:[#＃](?!\d)|//) | (?<=[一-鿿])[#＃](?=\s*\w) ) .*
    """,
    re.VERBOSE,
)


def strip_comment(line: str) -> str:
    """Return `line`, which has no line end, without its comment."""
    return _QUOTE_OR_COMMENT.sub(r"\1", line)
