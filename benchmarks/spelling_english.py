"""Benchmark of English spelling against symspellpy."""

import re
from importlib.resources import files
from pathlib import Path

from symspellpy import SymSpell, Verbosity

from benchmarks.measuring import measure_rate, print_table
from newsbayes import SpellChecker
from newsbayes.training.recipes import data
from newsbayes.training.recipes.spelling_en.evaluation import Corrector, compute_scores

_WORD = re.compile("[A-Za-z]+(?:'[a-z]+)?")


class SymSpellBaseline:
    """symspellpy word by word, which is its fastest, and by its method for running text."""

    def __init__(self) -> None:
        self._speller = SymSpell()
        words = files("symspellpy") / "frequency_dictionary_en_82_765.txt"
        self._speller.load_dictionary(str(words), 0, 1)
        pairs = files("symspellpy") / "frequency_bigramdictionary_en_243_342.txt"
        self._speller.load_bigram_dictionary(str(pairs), 0, 2)

    def suggest_word(self, word: str) -> str:
        """Return the first suggestion for `word`."""
        options = {"include_unknown": True, "transfer_casing": not word.islower()}
        return self._speller.lookup(word, Verbosity.TOP, **options)[0].term

    def correct_words(self, text: str) -> str:
        """Correct corrector word of `text` independently."""
        return _WORD.sub(lambda word: self.suggest_word(word[0]), text)

    def correct_compound(self, text: str) -> str:
        """Correct `text` with joins and splits. This drops punctuation, so it is only timed."""
        return self._speller.lookup_compound(text, 2)[0].term


def run_benchmark(data_directory: Path) -> None:
    """Print the accuracy and speed tables."""
    sets = data.read_datasets(data_directory / "spell-en", "dev")
    newsbayes, baseline = Corrector.from_checker(SpellChecker()), SymSpellBaseline()
    columns = [
        compute_scores(sets, corrector)
        for corrector in (Corrector(baseline.suggest_word, baseline.correct_words), newsbayes)
    ]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    print_table("English spelling, percent", ["Measure", "symspellpy", "newsbayes"], rows)

    sentences = [row["source"] for row in sets["jfleg"]]
    length = sum(len(sentence.split()) for sentence in sentences) / len(sentences)
    methods = {
        "symspellpy, lookup_compound": baseline.correct_compound,
        "symspellpy, lookup of each word": baseline.correct_words,
        "newsbayes": newsbayes.correct,
    }
    speeds = {name: length * measure_rate(correct, sentences) for name, correct in methods.items()}
    rows = [[name, speed, speeds["newsbayes"] / speed] for name, speed in speeds.items()]
    print_table(
        "English spelling on jfleg, a sentence a call", ["Method", "Words/s", "Our ratio"], rows
    )
