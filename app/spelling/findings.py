"""The results that the speller of each language returns to the checker."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from newsbayes.io.documents.spans import HIDDEN as HIDDEN

# A finding is listed if its best suggestion has at least this probability.
MIN_LISTED_PROBABILITY = 0.1
MAX_SUGGESTIONS = 5

# The type of error: wrong, missing, extra or transposed characters, or a house rule's match.
Kind = Literal["wrong", "missing", "extra", "order", "rule"]


@dataclass(slots=True)
class Suggestion:
    """A replacement. The probability that no suggestion has belongs mostly to "no change"."""

    text: str
    probability: float


class Finding(NamedTuple):
    """A span and its replacements. An insertion has an empty span, a deletion an empty text."""

    start: int
    end: int
    suggestions: list[Suggestion]  # by descending probability
    kind: Kind = "wrong"
    may_apply: bool = True  # if False, it is only listed, whatever its probability
