"""Synthetic negative examples: foreign text and gibberish, for which there is no corpus."""

import random
import string
from collections.abc import Iterator, Sequence
from itertools import accumulate

import wordfreq

LANGUAGES = ["ja", "ko", "ru", "fr", "de", "es", "pt", "it", "nl", "id", "vi", "tr", "pl", "ar"]
_LANGUAGES_WITHOUT_SPACES = {"ja"}


def generate_foreign_texts(language: str, count: int, rng: random.Random) -> Iterator[str]:
    """Yield `count` texts of words sampled by frequency. The filter ignores word order."""
    words = wordfreq.top_n_list(language, 20_000, wordlist="small")
    cumulative_weights = list(accumulate(1 / (rank + 10) for rank in range(len(words))))
    for _ in range(count):
        sampled = rng.choices(words, cum_weights=cumulative_weights, k=rng.randint(2, 25))
        if language in _LANGUAGES_WITHOUT_SPACES:
            yield "".join(sampled) + rng.choice(["", "。"])
        else:
            yield " ".join(sampled) + rng.choice(["", "."])


def generate_gibberish(news: Sequence[str], count: int, rng: random.Random) -> Iterator[str]:
    """Yield `count` texts of each of seven kinds of random or corrupted characters."""
    han = [chr(code) for code in range(0x4E00, 0x9FA6)]
    news_han = sorted(set("".join(news)) & set(han))
    for _ in range(count):
        length, text = rng.randint(6, 60), rng.choice(news)
        yield "".join(rng.choices(han, k=length))
        yield "".join(rng.choices(news_han, k=length))
        yield "".join(rng.choice(rng.choice(news)) for _ in range(length + 8))
        yield text[:length].encode().decode("gbk", "ignore")  # mojibake
        yield "".join(rng.choices(string.ascii_lowercase + " " * 5, k=length))
        yield "".join(rng.choices(string.digits * 3 + string.punctuation + " ", k=length // 2))
        yield rng.choice(text) * length
