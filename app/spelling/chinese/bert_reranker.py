"""Rescoring uncertain edits with BERT.

One unmasked pass over a passage gives log P(replacement) - log P(original) for all its edits, which
a third ranker takes as a feature. An edit that remains borderline gets its own masked pass.
"""

import math
from collections.abc import Iterator
from os import PathLike
from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Arrays, Floats, Ints, Mask
from newsbayes.numeric.mlp import MLP, compute_log_odds
from newsbayes.spelling.chinese.bert_scorer import (
    BertScorer,
    Passage,
    expand_within_sentence,
    load_bert,
)
from newsbayes.spelling.chinese.edits import HOMOPHONE, USAGE, Edits, unpack_text
from newsbayes.spelling.chinese.padded_text import PADDING
from newsbayes.spelling.chinese.ranking import RankedEdits
from newsbayes.spelling.chinese.stored_names import to_stored_name


class BertFeatures(NamedTuple):
    """The third ranker's features. Log probabilities are BERT's, given the original passage."""

    log_odds: float
    local_log_odds: float
    text_length: float
    original: float  # summed over the edit
    replacement: float
    gain: float
    gain_over_best: float  # against BERT's own choice
    original_doubt: float  # log(1 - P), which separates probabilities close to 1
    previous_doubt: float
    next_doubt: float


class TokenEdit(NamedTuple):
    """An edit as a span of tokens, and the token ids of its replacement."""

    start: int
    end: int
    replacement: list[int]


FEATURE_NAMES = (*map(to_stored_name, BertFeatures._fields), "slip")
CATEGORY_COUNT = HOMOPHONE + 1
_MIN_LOG_ODDS, _BORDERLINE_RANGE = -4.5, (-2.5, 2.0)  # log-odds
_RADIUS, _MASKED_RADIUS, _MAX_PASSAGE_LENGTH = 16, 12, 100
# The weight of a masked pass's gain above the typical gain of borderline edits. Within a confusion
# set the typical gain is 0, because BERT's training text often has 的 for 地 and 得.
_MASKED_WEIGHT, _TYPICAL_GAIN = 0.3, 2.5
_MAX_SHORT_TEXT_LENGTH = 200  # characters


class BertReranker:
    """Rescores edits with BERT, loaded from `directory`, or from the hub if that is True."""

    def __init__(self, arrays: Arrays, directory: bool | str | PathLike[str]) -> None:
        self._ranker = MLP.from_arrays("thorough", arrays, FEATURE_NAMES)
        self._scorer = BertScorer(load_bert(None if isinstance(directory, bool) else directory))

    def rescore_edits(self, text: str, ranked: RankedEdits) -> RankedEdits:
        """Return `ranked` with updated `log_odds`. `text` is the normalized text, unpadded."""
        indices, numeric_features, categories = extract_bert_features(self._scorer, text, ranked)
        log_odds, is_eligible = ranked.log_odds.copy(), _find_eligible_edits(ranked)
        log_odds[indices] = compute_log_odds(self._ranker, numeric_features, categories)
        is_borderline = (
            is_eligible & (log_odds > _BORDERLINE_RANGE[0]) & (log_odds < _BORDERLINE_RANGE[1])
        )
        borderline_edits = ranked.edits[is_borderline]
        typical_gains = np.where(borderline_edits["error_type"] == USAGE, 0, _TYPICAL_GAIN)
        gains = _compute_masked_gains(self._scorer, text, borderline_edits)
        if len(text) > _MAX_SHORT_TEXT_LENGTH:
            # In an article, a large gain usually means a rare term.
            gains = gains.clip(max=_TYPICAL_GAIN)
        log_odds[is_borderline] += _MASKED_WEIGHT * (gains - typical_gains)
        return ranked._replace(log_odds=np.where(is_eligible, log_odds, ranked.log_odds))


def _compute_masked_gains(scorer: BertScorer, text: str, edits: Edits) -> Floats:
    """Return log P(replacement) - log P(original) with each edit masked.

    Masking removes BERT's bias toward the character in its input.
    """
    spans, gains = [(start - PADDING, end - PADDING) for start, end, *_ in edits.tolist()], []
    predictions = scorer.score_passages(
        scorer.mask_span(text, *span, _MASKED_RADIUS) for span in spans
    )
    for (start, end), packed, log_probabilities in zip(
        spans, edits["replacement"].tolist(), predictions, strict=True
    ):
        original, replacement = (
            log_probabilities[range(end - start), scorer.encode_text(spelling)].sum()
            for spelling in (text[start:end], unpack_text(packed))
        )
        gains.append(replacement - original)
    return np.array(gains)


def _find_eligible_edits(ranked: RankedEdits) -> Mask:
    """Return a mask of the edits that BERT may rescore.

    BERT is uninformative about missing, extra and swapped characters, and about two errors in one
    idiom. Where such an edit is probable, its weaker competitors are excluded too.
    """
    starts, ends, log_odds = ranked.edits["start"], ranked.edits["end"], ranked.log_odds
    is_eligible: Mask = (ranked.edits["error_type"] <= HOMOPHONE) & (ends - starts <= 2)
    for index in (~is_eligible & (log_odds > 0)).nonzero()[0]:
        near = slice(*starts.searchsorted([starts[index] - 1, ends[index] + 1]))
        is_eligible[near] &= log_odds[near] > log_odds[index]
    return is_eligible


def extract_bert_features(
    scorer: BertScorer, text: str, ranked: RankedEdits
) -> tuple[Ints, Floats, Ints]:
    """Return the indices of the edits that BERT scored, and their features.

    The shapes are (count,), (count, numeric_feature_count) and (count, 1) for the error type.
    """
    features: dict[int, BertFeatures] = {}
    length = math.log(min(len(text), 3000) + 20)
    passages = list(_iter_passages(scorer, text, ranked))
    predictions = scorer.score_passages(passage for passage, _ in passages)
    for ((ids, target_indices), token_edits), rows in zip(passages, predictions, strict=True):
        log_probabilities = dict(zip(target_indices, rows, strict=True))
        for index, token_edit in token_edits.items():
            prior_features = ranked.log_odds.item(index), ranked.local_log_odds.item(index), length
            features[index] = _compute_features(prior_features, log_probabilities, ids, token_edit)
    indices = np.array([*features], dtype=np.int64)
    numeric_features = np.array([*features.values()], np.float32).reshape(
        -1, len(BertFeatures._fields)
    )
    return indices, numeric_features, ranked.edits["error_type"][indices].reshape(-1, 1)


def _compute_features(
    prior_features: tuple[float, float, float],
    log_probabilities: dict[int, Floats],
    ids: list[int],
    token_edit: TokenEdit,
) -> BertFeatures:
    """Compute an edit's features from BERT's `log_probabilities` at each token index."""

    def compute_doubt(log: float) -> float:
        return math.log(1e-5 - math.expm1(min(log, 0)))

    start, end, _ = token_edit
    span = range(start, end)
    original = sum(log_probabilities[offset].item(ids[offset]) for offset in span)
    replacement = sum(
        log_probabilities[offset].item(token_edit.replacement[offset - start]) for offset in span
    )
    return BertFeatures(
        *prior_features,
        original=max(original, -15),
        replacement=max(replacement, -25),
        gain=min(max(replacement - original, -20), 12),
        gain_over_best=max(
            replacement - sum(log_probabilities[offset].max().item() for offset in span), -20
        ),
        original_doubt=compute_doubt(original),
        previous_doubt=compute_doubt(log_probabilities[start - 1].item(ids[start - 1])),
        next_doubt=compute_doubt(log_probabilities[end].item(ids[end])),
    )


def _iter_passages(
    scorer: BertScorer, text: str, ranked: RankedEdits
) -> Iterator[tuple[Passage, dict[int, TokenEdit]]]:
    """Yield each passage to score, with its substitutions keyed by edit index."""
    starts, ends = ranked.edits["start"] - PADDING, ranked.edits["end"] - PADDING
    is_replaced = ranked.edits["error_type"] <= HOMOPHONE
    uncertain_indices = (is_replaced & (ranked.log_odds > _MIN_LOG_ODDS)).nonzero()[0]
    windows = _merge_windows(
        text, starts[uncertain_indices].tolist(), ends[uncertain_indices].tolist()
    )
    for first, last, start, end in windows:
        ids, offsets = scorer.encode_span(text, first, last)
        token_edits = {}
        for index in range(*starts.searchsorted([start - 4, end + 4])):
            if is_replaced[index] and first <= starts[index] and ends[index] <= last:
                left, right = offsets.searchsorted([starts[index], ends[index]]).tolist()
                replacement = scorer.encode_text(
                    unpack_text(ranked.edits["replacement"].item(index))
                )
                token_edits[index] = TokenEdit(left, right, replacement)
        target_indices = {
            offset
            for token_edit in token_edits.values()
            for offset in range(token_edit.start - 1, token_edit.end + 1)
        }
        yield Passage(ids, sorted(target_indices)), token_edits


def _merge_windows(text: str, starts: list[int], ends: list[int]) -> list[list[int]]:
    """Merge the contexts of the spans into passages: [first, last, edits_start, edits_end]."""
    windows: list[list[int]] = []
    for start, end in zip(starts, ends, strict=True):
        first, last = expand_within_sentence(text, start, end, _RADIUS)
        if windows and first < windows[-1][1] and last - windows[-1][0] <= _MAX_PASSAGE_LENGTH:
            windows[-1][1::2] = max(windows[-1][1], last), max(windows[-1][3], end)
        else:
            windows.append([first, last, start, end])
    return windows
