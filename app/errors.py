"""Errors that a user can act on. Each message names the cause and the remedy."""


class NewsbayesError(Exception):
    """The base of every error that newsbayes raises deliberately."""


class ModelError(NewsbayesError):
    """A model directory is missing, damaged, too new, or cannot be written."""


class InputError(NewsbayesError, ValueError):
    """A text, a file or an option cannot be used as given."""


def replace_control_characters(text: str) -> str:
    """Replace control characters, which a terminal would interpret, with U+FFFD."""
    return "".join(char if char.isprintable() or char == "\n" else "\ufffd" for char in text)
