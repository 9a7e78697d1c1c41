"""Tokenizing text for BERT, and scoring passages in batches."""

import re
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from newsbayes.errors import ModelError
from newsbayes.numeric.arrays import Floats, Ints
from newsbayes.text.document import iter_batches

if TYPE_CHECKING:
    from newsbayes.spelling.chinese.bert import Bert

_BATCH_SIZE = 128  # in tokens; smaller is bound by memory bandwidth, larger wastes attention
_TOKEN = re.compile(r"[a-z0-9]+|\S")
_SENTENCE_END = re.compile("[。!?\n]")
_TO_BERT_PUNCTUATION = str.maketrans(",!?:;()“”‘’—", "，！？：；（）「」『』─")


class Passage(NamedTuple):
    """The token ids of one BERT input."""

    ids: list[int]
    target_indices: Sequence[int]  # the tokens for which to return log probabilities


class BertScorer:
    """Encodes normalized text as passages, and scores them with `bert`."""

    def __init__(self, bert: Bert) -> None:
        self._bert = bert
        self._unknown_id, self._cls_id, self._sep_id, self._mask_id = (
            bert.ids[f"[{name}]"] for name in ("UNK", "CLS", "SEP", "MASK")
        )

    def encode_text(self, text: str) -> list[int]:
        """Return the token ids of `text`, without [CLS] and [SEP]."""
        tokens = _TOKEN.findall(text.translate(_TO_BERT_PUNCTUATION))
        return [self._bert.ids.get(token, self._unknown_id) for token in tokens]

    def encode_span(self, text: str, first: int, last: int) -> tuple[list[int], Ints]:
        """Return the ids of `text[first:last]` with [CLS] and [SEP], and the tokens' offsets."""
        starts = [first - 1, *(token.start() for token in _TOKEN.finditer(text, first, last))]
        return [self._cls_id, *self.encode_text(text[first:last]), self._sep_id], np.array(starts)

    def mask_span(self, text: str, start: int, end: int, radius: int) -> Passage:
        """Return the passage with `text[start:end]` masked and `radius` characters of context."""
        first, last = expand_within_sentence(text, start, end, radius)
        prefix_ids, after = [self._cls_id, *self.encode_text(text[first:start])], text[end:last]
        if len(after) < radius and not after.endswith(tuple("。!?,;")):
            after += "。"  # otherwise BERT predicts a period as a headline's last character
        ids = [
            *prefix_ids,
            *(end - start) * [self._mask_id],
            *self.encode_text(after),
            self._sep_id,
        ]
        return Passage(ids, range(len(prefix_ids), len(prefix_ids) + end - start))

    def score_passages(self, passages: Iterable[Passage]) -> Iterator[Floats]:
        """Yield log probabilities of shape (target_count, vocabulary_size) for each passage."""
        for batch in iter_batches(passages, lambda passage: len(passage.ids), _BATCH_SIZE):
            positions, first = [], 0
            for ids, target_indices in batch:
                positions += [first + offset for offset in target_indices]
                first += len(ids)
            log_probabilities = self._bert.predict_tokens(
                [passage.ids for passage in batch], positions
            )
            yield from np.split(
                log_probabilities, np.cumsum([len(passage.target_indices) for passage in batch])
            )[:-1]


def expand_within_sentence(text: str, start: int, end: int, radius: int) -> tuple[int, int]:
    """Return `start:end` extended by up to `radius` on each side, within its sentence."""
    first = max(start - radius, 0)
    first = max(
        [first, *(boundary.end() for boundary in _SENTENCE_END.finditer(text, first, start))]
    )
    boundary = _SENTENCE_END.search(text, end, end + radius)
    return first, boundary.end() if boundary else min(end + radius, len(text))


def load_bert(directory: str | PathLike[str] | None = None) -> Bert:
    """Load BERT from `directory` or the hub. Raise ModelError if that or an import fails."""
    try:
        from newsbayes.spelling.chinese.bert import Bert
    except ImportError as error:
        raise ModelError(
            f"Thorough checking needs {error.name}. "
            'In the newsbayes source directory, run: pip install ".[thorough]"'
        ) from None
    return Bert(directory)
