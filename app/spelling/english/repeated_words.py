"""Repeated words. The bigrams cannot judge them, because speech transcripts repeat words."""

from pathlib import Path

_DEFAULT_PROBABILITY = 0.95
_PROBABILITY_BY_KIND = {"intentional": 0.0, "ambiguous": 0.3}


def _read_error_probabilities() -> dict[str, float]:
    """Read the words whose repetition may be correct, with the probability that it is an error."""
    lines = Path(__file__).with_name("repeated_words.tsv").read_text("utf-8").splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {word: _PROBABILITY_BY_KIND[kind] for kind, *words in rows for word in words}


_ERROR_PROBABILITIES = _read_error_probabilities()


def estimate_repetition_error(word: str) -> float:
    """Return the probability that two consecutive occurrences of `word` are an error."""
    if len(word) == 1 and word not in ("a", "I"):  # a word that is spelled out letter by letter
        return 0.0
    return _ERROR_PROBABILITIES.get(word.lower(), _DEFAULT_PROBABILITY)
