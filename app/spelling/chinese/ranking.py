"""Finding the candidate edits of a batch of texts, and the log-odds that each is correct."""

from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Arrays, Floats, Ints
from newsbayes.numeric.jit import jit_in_place
from newsbayes.numeric.mlp import MLP, compute_log_odds
from newsbayes.spelling.chinese import document_features, local_features
from newsbayes.spelling.chinese.edits import Edits
from newsbayes.spelling.chinese.model import ChineseModel
from newsbayes.spelling.chinese.padded_text import PaddedBatch
from newsbayes.spelling.chinese.search import EditSearch

_MIN_LOG_ODDS = -6.0  # by the local ranker
_CHUNK_SIZE = 1024  # in edits; bounds the memory of their features


class Rankers(NamedTuple):
    """The two networks that score an edit."""

    local: MLP  # uses a few words on each side
    in_text: MLP  # rescores with features of the whole text

    def to_arrays(self) -> Arrays:
        """Return the arrays under their stored names."""
        arrays = self.local.to_arrays("local", local_features.FEATURE_NAMES)
        return arrays | self.in_text.to_arrays("in_text", document_features.FEATURE_NAMES)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Rankers:
        """Build the rankers from `arrays`. Raise ModelError if their features differ from ours."""
        return cls(
            MLP.from_arrays("local", arrays, local_features.FEATURE_NAMES),
            MLP.from_arrays("in_text", arrays, document_features.FEATURE_NAMES),
        )


class RankedEdits(NamedTuple):
    """Edits with the local and the final log-odds, both of shape (edit_count,)."""

    edits: Edits
    local_log_odds: Floats
    log_odds: Floats

    def get_slice(self, first: int, last: int) -> RankedEdits:
        """Return a view of the edits from index `first` to `last`."""
        return RankedEdits._make(array[first:last] for array in self)


class CandidateGenerator:
    """Searches for edits with `model`, and filters them with the `local` ranker."""

    def __init__(self, model: ChineseModel, local: MLP) -> None:
        self._search = EditSearch(model)
        self._extractor = local_features.LocalFeatureExtractor(model)
        self._local = local

    def find_candidates(self, batch: PaddedBatch) -> tuple[Edits, Floats, Ints]:
        """Return the plausible edits of `batch`, their local log-odds, and each text's bounds.

        The edits of text `i` are `edits[bounds[i]:bounds[i + 1]]`. Their offsets are into that
        text, and include `PADDING`.
        """
        edits = self._search.find_edits(batch.text)
        log_odds, bounds = np.empty(len(edits), np.float32), np.empty_like(batch.offsets)
        for first in range(0, len(edits), _CHUNK_SIZE):
            last = min(first + _CHUNK_SIZE, len(edits))
            inputs = self._extractor.extract_features(batch.text, edits, first, last)
            log_odds[first:last] = compute_log_odds(self._local, *inputs)
        count = _keep_plausible_edits(edits, log_odds, batch.offsets, bounds)
        return edits[:count], log_odds[:count], bounds


def rank_edits(
    generator: CandidateGenerator, in_text: MLP, batch: PaddedBatch
) -> tuple[RankedEdits, Ints]:
    """Return the edits and bounds of `find_candidates`, rescored by the `in_text` ranker."""
    edits, local_log_odds, bounds = generator.find_candidates(batch)
    if not len(edits):
        return RankedEdits(edits, local_log_odds, local_log_odds), bounds
    inputs = document_features.extract_document_features(batch, edits, local_log_odds, bounds)
    return RankedEdits(edits, local_log_odds, compute_log_odds(in_text, *inputs)), bounds


@jit_in_place
def _keep_plausible_edits(edits: Edits, log_odds: Floats, offsets: Ints, bounds: Ints) -> int:
    """Compact `edits` and `log_odds` to the plausible ones, fill `bounds`, and return the count.

    The edits' offsets become relative to their text's element of `offsets`.
    """
    index = count = bounds[0] = 0
    for text_index in range(len(offsets) - 1):
        while index < len(edits) and edits[index].start < offsets[text_index + 1]:
            if log_odds[index] > _MIN_LOG_ODDS:
                edits[count], log_odds[count] = edits[index], log_odds[index]
                edits[count].start -= offsets[text_index]
                edits[count].end -= offsets[text_index]
                count += 1
            index += 1
        bounds[text_index + 1] = count
    return count
