"""The rankers' training rows, from texts that the language model and channel have not seen."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from newsbayes.numeric.arrays import Floats, Ints, Mask
from newsbayes.numeric.mlp import MLP
from newsbayes.spelling.chinese import document_features, local_features
from newsbayes.spelling.chinese.bert_reranker import extract_bert_features
from newsbayes.spelling.chinese.bert_scorer import BertScorer
from newsbayes.spelling.chinese.edits import MAX_EDIT_LENGTH, USAGE, Edits, unpack_text
from newsbayes.spelling.chinese.model import ChineseModel
from newsbayes.spelling.chinese.padded_text import PADDING, TextScorer
from newsbayes.spelling.chinese.ranking import CandidateGenerator, Rankers, rank_edits
from newsbayes.spelling.chinese.search import EditSearch
from newsbayes.training.recipes.spelling_zh.corpora import AnnotatedText, Edit


class TrainingRows(NamedTuple):
    """Features, labels and sample weights, with one row per edit."""

    numbers: Floats
    categories: Ints
    truth: Mask
    weights: Floats


def concatenate_rows(parts: Iterable[TrainingRows]) -> TrainingRows:
    return TrainingRows._make(map(np.concatenate, zip(*parts, strict=True)))


def iter_local_rows(
    model: ChineseModel, examples: Iterable[AnnotatedText]
) -> Iterator[TrainingRows]:
    """Yield the local ranker's rows, subsampling and reweighting the improbable negatives."""
    rng = np.random.default_rng(0)
    text_scorer, search = TextScorer(model.language), EditSearch(model)
    extractor = local_features.LocalFeatureExtractor(model)
    for example in examples:
        text = text_scorer.score_text(example.original).text
        edits = search.find_edits(text)
        truth = label_edits(example, edits)
        prior_log_odds = np.where(edits["error_type"] == USAGE, edits["usage"], edits["odds"])
        keep_probabilities = np.where(
            truth, 1, np.exp(np.clip((prior_log_odds + 0.5) / 2.2, -2.7, 0))
        )
        kept = rng.random(len(truth)) < keep_probabilities
        inputs = extractor.extract_features(text, edits, 0, len(edits))
        yield TrainingRows._make(array[kept] for array in (*inputs, truth, 1 / keep_probabilities))


def iter_document_rows(
    model: ChineseModel, local: MLP, examples: Iterable[AnnotatedText]
) -> Iterator[TrainingRows]:
    """Yield the whole-text ranker's rows for the edits that `local` keeps."""
    text_scorer, generator = TextScorer(model.language), CandidateGenerator(model, local)
    for example in examples:
        batch = text_scorer.score_text(example.original)
        edits, log_odds, bounds = generator.find_candidates(batch)
        inputs = document_features.extract_document_features(batch, edits, log_odds, bounds)
        yield TrainingRows(*inputs, label_edits(example, edits), np.ones(len(edits)))


def iter_bert_rows(
    model: ChineseModel, rankers: Rankers, scorer: BertScorer, examples: Iterable[AnnotatedText]
) -> Iterator[TrainingRows]:
    """Yield the BERT ranker's rows for the edits that `scorer` scores."""
    text_scorer, generator = TextScorer(model.language), CandidateGenerator(model, rankers.local)
    for example in examples:
        ranked, _ = rank_edits(generator, rankers.in_text, text_scorer.score_text(example.original))
        indices, numbers, categories = extract_bert_features(scorer, example.original, ranked)
        yield TrainingRows(
            numbers, categories, label_edits(example, ranked.edits)[indices], np.ones(len(indices))
        )


def label_edits(example: AnnotatedText, edits: Edits) -> Mask:
    """Return a mask of the `edits` that give the same text as the example's annotated edits."""
    truth = np.zeros(len(edits), dtype=bool)
    starts, ends = edits["start"] - PADDING, edits["end"] - PADDING
    for gold_edit in example.edits:
        for index in (
            (starts <= gold_edit.end + MAX_EDIT_LENGTH) & (ends >= gold_edit.start)
        ).nonzero()[0]:
            edit = Edit(
                starts.item(index), ends.item(index), unpack_text(edits["replacement"].item(index))
            )
            contained = [other for other in example.edits if edit.start <= other.start < edit.end]
            first, last = min(edit.start, gold_edit.start), max(edit.end, gold_edit.end)
            expected_texts = [
                _apply_edits(example.original, first, last, gold_edits)
                for gold_edits in ([gold_edit], contained or [gold_edit])
            ]
            truth[index] |= _apply_edits(example.original, first, last, [edit]) in expected_texts
    # Two errors in one word count as corrected only together.
    for index in (truth & (ends - starts > 1)).nonzero()[0]:
        truth[(starts >= starts[index]) & (ends <= ends[index]) & (ends - starts == 1)] = False
    return truth


def _apply_edits(original: str, first: int, last: int, edits: list[Edit]) -> str:
    """Return `original[first:last]` with `edits` applied."""
    shifted = tuple(
        Edit(start - first, end - first, replacement) for start, end, replacement in edits
    )
    return AnnotatedText("", original[first:last], shifted).corrected
