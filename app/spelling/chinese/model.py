"""The tables of the Chinese model."""

from typing import NamedTuple

from newsbayes.numeric.arrays import Arrays, Ints
from newsbayes.numeric.hash_table import HashTable
from newsbayes.spelling.chinese.channel import CharacterChannel
from newsbayes.spelling.chinese.collocations import Collocations
from newsbayes.spelling.chinese.language_model import LanguageModel
from newsbayes.spelling.chinese.segmentation import SegmentationLexicon


class ChineseModel(NamedTuple):
    """Every table that the compiled loops read."""

    language: LanguageModel
    channel: CharacterChannel
    lexicon: SegmentationLexicon
    collocations: Collocations
    usage_weights: Ints

    def to_arrays(self) -> Arrays:
        """Return the arrays under their stored names."""
        return {
            **self.language.to_arrays(),
            **self.channel.to_arrays(),
            **self.lexicon.words.to_arrays("words"),
            **self.collocations.to_arrays(),
            "names": self.lexicon.names,
            "usage_weights": self.usage_weights,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> ChineseModel:
        """Build the model from the result of `to_arrays`."""
        return cls(
            LanguageModel.from_arrays(arrays),
            CharacterChannel.from_arrays(arrays),
            SegmentationLexicon(HashTable.from_arrays("words", arrays), arrays["names"]),
            Collocations.from_arrays(arrays),
            arrays["usage_weights"],
        )
