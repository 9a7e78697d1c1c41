"""Detection of edits that would change a country or a nationality, in any letter case."""

from pathlib import Path

from newsbayes.spelling.english.prior import IS_NAME, EnglishVocabulary

_STEM_LENGTH = 4  # a nationality starts like its country: Oman and Omani, Togo and Togolese


class CountryNames:
    """The names of countries and territories."""

    def __init__(self, vocabulary: EnglishVocabulary) -> None:
        lines = Path(__file__).with_name("countries.txt").read_text("utf-8").lower().splitlines()
        self._names = {line for line in lines if not line.startswith("#")}
        # "Lanka" and "Faso" identify a country; "islands" and "united" do not.
        self._names |= {
            word
            for name in self._names
            for word in name.replace("-", " ").split()
            if word not in vocabulary.word_ids
            or not vocabulary.spellings[vocabulary.word_ids[word]].islower()
        }
        self._stems = {name[:_STEM_LENGTH] for name in self._names if " " not in name}
        self._vocabulary = vocabulary

    def is_changed(self, original: str, replacement: str) -> bool:
        """Return whether replacing `original` would remove or introduce a country."""
        original = original.lower()
        if original in self._names or not self._names.isdisjoint(replacement.lower().split()):
            return True
        return original[:_STEM_LENGTH] in self._stems and bool(
            self._vocabulary.get_rare_entry(original) & IS_NAME
        )
