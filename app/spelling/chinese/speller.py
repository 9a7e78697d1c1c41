"""The Chinese speller: P(replacement | original) ∝ P(replacement) P(original | replacement)."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from os import PathLike

import numpy as np

from newsbayes.numeric.arrays import Arrays
from newsbayes.spelling.chinese.bert_reranker import BertReranker
from newsbayes.spelling.chinese.edits import unpack_text
from newsbayes.spelling.chinese.model import ChineseModel
from newsbayes.spelling.chinese.padded_text import PADDING, TextScorer
from newsbayes.spelling.chinese.protected_spans import is_protected_edit
from newsbayes.spelling.chinese.ranking import CandidateGenerator, RankedEdits, Rankers, rank_edits
from newsbayes.spelling.findings import (
    MAX_SUGGESTIONS,
    MIN_LISTED_PROBABILITY,
    Finding,
    Kind,
    Suggestion,
)
from newsbayes.spelling.script import convert_to_traditional, is_traditional
from newsbayes.storage.model_directory import BUNDLED_DIRECTORY, SavedModel, open_model
from newsbayes.text.normalization import AlignedBatch, AlignedText, align_texts

KIND = "spelling-zh"
_MIN_SUGGESTED_LOG_ODDS = math.log(0.01)
_MIN_LISTED_LOG_ODDS = math.log(MIN_LISTED_PROBABILITY)
# The language model is trained on mainland usage, so it overestimates errors in Taiwan's.
_TRADITIONAL_ODDS_FACTOR = 0.25
# Spellings, in normalized form, that are standard in Taiwan or Hong Kong but not on the mainland.
_REGIONAL_SPELLING = re.compile(
    "[计规企策筹]画|报导|作法|[转记结对]帐|帐[号户单目款面]|讯[号息]|防制|身分|[部成水]份|"
    "纪[录载]|想像|惟一|其它|座落|连[系络结]|订定|制订|砲|的(?<!的的)"
)
# The arrays that a format 1 model learned from its owner's texts: the n-grams and the words.
_LEARNED_FROM_TEXT = ("symbols", "unigrams", "2grams", "3grams", "4grams", "words")

Odds = dict[str, float]  # of each replacement, against leaving the text as it is


class ChineseSpeller:
    """Finds wrong, missing, extra and swapped Chinese characters.

    `model` is a model directory, by default the bundled one. `thorough` also loads BERT: from the
    hub if it is True, or else from that directory.
    """

    def __init__(
        self, model: str | PathLike[str] | None = None, thorough: bool | str | PathLike[str] = False
    ) -> None:
        self.saved = open_model(model or BUNDLED_DIRECTORY / KIND, kind=KIND)
        arrays = (
            _migrate_arrays(self.saved) if self.saved.manifest["format"] == 1 else self.saved.arrays
        )
        self._model = ChineseModel.from_arrays(arrays)
        self._scorer = TextScorer(self._model.language)
        local, self._in_text = Rankers.from_arrays(arrays)
        self._generator = CandidateGenerator(self._model, local)
        self._reranker = BertReranker(arrays, thorough) if thorough else None
        self.check_batch(align_texts(["我们的的目标因该实现"]), [0])  # loads or compiles every loop

    def check_batch(
        self, aligned: AlignedBatch, text_indices: Sequence[int], thorough: bool = False
    ) -> dict[int, list[Finding]]:
        """Check the texts of `aligned` at `text_indices`.

        If `thorough` is true and BERT is loaded, BERT rescores the uncertain edits.

        Returns:
            Non-overlapping findings with offsets into their source text, by the text's index. A
            text without findings may be absent.
        """
        indices = np.array(text_indices, np.int64)
        batch = self._scorer.score_batch(aligned.codes, aligned.offsets, indices)
        ranked, bounds = rank_edits(self._generator, self._in_text, batch)
        if not len(ranked.edits):
            return {}
        reranker = self._reranker if thorough else None
        min_log_odds = -math.inf if reranker else _MIN_LISTED_LOG_ODDS
        probable_indices = (ranked.log_odds >= min_log_odds).nonzero()[0]
        findings = {}
        for end in dict.fromkeys(bounds.searchsorted(probable_indices, "right").tolist()):
            text_index = text_indices[end - 1]
            text, text_edits = aligned[text_index], ranked.get_slice(bounds[end - 1], bounds[end])
            if reranker:
                text_edits = reranker.rescore_edits(text.text, text_edits)
            findings[text_index] = self._select_findings(text, text_edits)
        return findings

    def _select_findings(self, aligned: AlignedText, ranked: RankedEdits) -> list[Finding]:
        """Group edits by span, and keep the most probable of any spans that touch."""
        spans: defaultdict[tuple[int, int], Odds] = defaultdict(dict)
        columns = *(ranked.edits[name] for name in ("start", "end", "replacement")), ranked.log_odds
        for start, end, packed, log_odds in zip(
            *(array.tolist() for array in columns), strict=True
        ):
            if log_odds > _MIN_SUGGESTED_LOG_ODDS:
                replacement = unpack_text(packed)
                odds = spans[start - PADDING, end - PADDING]
                odds[replacement] = max(math.exp(min(log_odds, 12)), odds.get(replacement, 0))
        findings: list[Finding] = []
        occupied: set[int] = set()
        for (start, end), odds in sorted(spans.items(), key=lambda span: -max(span[1].values())):
            boundaries = range(start, end + 1)
            if max(odds.values()) < MIN_LISTED_PROBABILITY:
                break
            if occupied.isdisjoint(boundaries) and (
                finding := self._build_finding(aligned, start, end, odds)
            ):
                findings.append(finding)
                occupied.update(boundaries)
        return findings

    def _build_finding(
        self, aligned: AlignedText, start: int, end: int, odds: Odds
    ) -> Finding | None:
        """Return the finding for the normalized span `start:end`, or None if it is improbable."""
        normalized = {replacement: replacement for replacement in odds}
        if is_traditional(aligned, start):
            normalized = _convert_replacements(aligned, start, end, odds)
            odds = {text: odds[key] * _TRADITIONAL_ODDS_FACTOR for text, key in normalized.items()}
        total = 1 + sum(odds.values())  # leaving the text as it is has odds of 1
        top_texts = sorted(odds, key=odds.__getitem__, reverse=True)[:MAX_SUGGESTIONS]
        if not top_texts or odds[top_texts[0]] / total < MIN_LISTED_PROBABILITY:
            return None
        top_replacement = normalized[top_texts[0]]
        # An insertion goes directly after the preceding character.
        span = (
            aligned.to_source_span(start, end)
            if start < end
            else 2 * (aligned.ends.item(start - 1),)
        )
        return Finding(
            *span,
            [Suggestion(text, odds[text] / total) for text in top_texts],
            _classify_edit(aligned.text[start:end], top_replacement),
            may_apply=not is_protected_edit(
                self._model.lexicon, aligned.text, start, end, top_replacement
            ),
        )


def _classify_edit(original: str, replacement: str) -> Kind:
    if not original or not replacement:
        return "extra" if original else "missing"
    return "order" if sorted(original) == sorted(replacement) else "wrong"


def _convert_replacements(
    aligned: AlignedText, start: int, end: int, replacements: Iterable[str]
) -> dict[str, str]:
    """Map the Traditional form of each of `replacements` to its normalized form.

    Omit one that equals the source text, and all of them if the span is a regional spelling.
    """
    nearby = _REGIONAL_SPELLING.finditer(aligned.text, max(start - 1, 0), end + 1)
    if any(word.start() < end and start < word.end() for word in nearby):
        return {}
    written = aligned.get_source_text(start, end) if start < end else ""
    converted = {convert_to_traditional(aligned, start, end, text): text for text in replacements}
    converted.pop(written, None)
    return converted


def _migrate_arrays(saved: SavedModel) -> Arrays:
    """Return a format 1 model's n-grams and words, with the bundled model's other arrays."""
    learned_arrays = {
        name: array for name, array in saved.arrays.items() if name.startswith(_LEARNED_FROM_TEXT)
    }
    return open_model(BUNDLED_DIRECTORY / KIND, kind=KIND).arrays | learned_arrays
