"""Readers for the English spelling model's dictionaries and corpora."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import pocketsphinx
import wordfreq
from pypinyin import lazy_pinyin

from newsbayes.training.recipes import data
from newsbayes.training.recipes.spelling_en.source_data import WORD, EnglishSourceData

SCOWL = Path("/usr/share/dict/scowl")
_WORD = re.compile("[a-z]+(?:'[a-z]+)?")
# SCOWL's sizes: 60 is a spellchecker's dictionary, and 80 has words known only to word games.
_WELL_KNOWN_SIZE, _TRUSTED_SIZE, _OBSCURE_SIZE = 50, 60, 80
_UNVOICED = {"V": "F", "Z": "S", "D": "T", "B": "P", "G": "K", "DH": "TH"}
_MIN_POSSESSIVE_FREQUENCY = 1e-6
_MIN_NAME_ARTICLES, _MIN_WORD_ARTICLES = 2, 4


def read_sources(data_directory: Path, scowl: Path) -> EnglishSourceData:
    """Read all sources, with news from `data_directory` and word lists from `scowl`."""
    frequencies = wordfreq.get_frequency_dict("en", "large")
    sources = EnglishSourceData(
        frequencies={
            word: frequency for word, frequency in frequencies.items() if _WORD.fullmatch(word)
        },
        pair_counts=data.read_english_word_counts("frequency_bigramdictionary_en_243_342.txt"),
        book_counts=data.read_english_word_counts(),
        pronunciations=_read_pronunciations(),
        syllables=_list_pinyin_syllables(),
    )
    _add_dictionary(sources, scowl)
    sources.copy_regional_bigrams()
    # Such as "capita", which a dictionary has only in a phrase.
    sources.terms |= {
        word for pair in sources.pair_counts for word in pair.split() if len(word) > 3
    }
    sets = data.read_datasets(data_directory / "news", "train") | data.read_recent_text(
        data_directory
    )
    _add_news(sources, (data.to_document(row).joined for rows in sets.values() for row in rows))
    return sources


def _read_pronunciations() -> dict[str, set[str]]:
    """Read CMUdict without voicing, because writers confuse "safe" and "save" like homophones."""
    pronunciations = defaultdict(set)
    path = Path(pocketsphinx.get_model_path("en-us/cmudict-en-us.dict"))
    for word, *phones in map(str.split, path.read_text("utf-8").splitlines()):
        pronunciations[word.partition("(")[0]].add(
            " ".join(_UNVOICED.get(phone, phone) for phone in phones)
        )
    return dict(pronunciations)


def _list_pinyin_syllables() -> set[str]:
    """Return the toneless pinyin syllables of the common Chinese characters."""
    readings = (lazy_pinyin(chr(code), errors="ignore") for code in range(0x4E00, 0x9FA6))
    return {
        syllable for reading in readings for syllable in reading if re.search("[aeiouv]", syllable)
    }


def _add_dictionary(sources: EnglishSourceData, scowl: Path) -> None:
    """Add the words and names of SCOWL's lists in the directory `scowl`."""
    paths = sorted(scowl.glob("*-*.[0-9][0-9]"))
    if not paths:
        raise SystemExit(f"{scowl} has no SCOWL lists. Install the scowl package, or give --scowl.")
    for path in paths:
        size = int(path.suffix[1:])
        if size > _OBSCURE_SIZE or path.name.startswith("special"):
            continue
        for entry in path.read_text("utf-8", errors="replace").split():
            word = entry.lower()
            # SCOWL has the possessive of every noun. Keep only the frequent ones.
            is_common = sources.frequencies.get(word, 0) >= _MIN_POSSESSIVE_FREQUENCY
            if not _WORD.fullmatch(word) or (word.endswith("'s") and not is_common):
                continue
            if not path.name.startswith("english"):
                sources.regional.add(word)
            if entry != word and not re.match("I('|$)", entry):
                sources.names.add(word)
                sources.spellings.setdefault(word, entry)
                if size <= _WELL_KNOWN_SIZE and not entry.isupper():
                    sources.well_known_names.add(word)
            elif size <= _TRUSTED_SIZE and "variant_3" not in path.name:
                sources.words.add(word)
            else:
                sources.obscure.add(word)
                if size < _OBSCURE_SIZE or word in sources.frequencies:
                    sources.established.add(word)
                # A short obscure word is more often a typo than intentional.
                if size < _OBSCURE_SIZE and len(word) > 7:
                    sources.terms.add(word)


def _add_news(sources: EnglishSourceData, texts: Iterable[str]) -> None:
    """Add the brands and new words that occur in several of the articles `texts`."""
    lower: Counter[str] = Counter()
    capitalized: Counter[str] = Counter()
    for text in texts:
        words = set(WORD.findall(text))
        lower.update(word for word in words if word.islower())
        capitalized.update({word.lower() for word in words if not word.islower()})
    sources.names |= {
        word for word, n in capitalized.items() if n >= max(_MIN_NAME_ARTICLES, 2 * lower[word])
    }
    sources.terms |= {
        word for word, n in lower.items() if n >= _MIN_WORD_ARTICLES and len(word) > 4
    }
    sources.novel |= set(lower)
