"""Training texts with the keywords that their editors or authors assigned."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from newsbayes.keywords import fields
from newsbayes.keywords.lexicon import KeywordLexicon
from newsbayes.keywords.terms import TermTable, find_terms
from newsbayes.keywords.words import SegmentedText, segment_documents
from newsbayes.numeric.arrays import Floats, Keys, Mask
from newsbayes.numeric.hash_table import HashTable
from newsbayes.text.characters import CHARACTER_KINDS
from newsbayes.text.document import Document
from newsbayes.text.hashing import hash_words
from newsbayes.text.normalization import normalize_text
from newsbayes.text.segmentation import get_segmenter
from newsbayes.training.fitting.keyword_lexicon import pack_table
from newsbayes.training.recipes import data

FOLD_COUNT = 5
HEADLINE_SOURCE = "toutiao"  # it has articles' headlines and keywords, but not their bodies
_MIN_NEGATIVE_COUNT = 3  # for a term that is never a keyword to be stored
_LABEL_FIELDS = (
    *(fields.POSITIVE_COUNT, fields.NEGATIVE_COUNT, fields.KEYWORD_COUNT),
    *(fields.FIRST_WORD_COUNT, fields.LAST_WORD_COUNT),
)


class LabeledText(NamedTuple):
    """A segmented text whose terms are matched with its reference keywords."""

    source: str  # the data set's name
    fold: int
    variant: str  # "full", or only the "body" or the "title"
    document: Document
    keywords: list[str]
    text: SegmentedText
    terms: TermTable
    is_keyword: Mask  # shape (term_count,)
    overlap: Floats  # shape (term_count,): the fraction of occurrences that overlap a keyword
    label_keys: dict[fields.BitField, Keys]  # the terms that it counts toward each label field


def read_labeled_texts(data_directory: Path, lexicon: KeywordLexicon) -> list[LabeledText]:
    """Read the labeled texts, and add title-only and body-only variants, which users also send."""
    texts = []
    for source, rows in data.read_datasets(data_directory / "keywords", "dev").items():
        for index, row in enumerate(rows):
            variants = {"full": data.to_document(row)}
            if row.get("title"):
                variants["title"] = Document(row["title"])
                if index % 3 == 0:
                    variants["body"] = Document(row["text"])
            texts += [
                _label_terms(source, index, variant, document, row["keywords"], lexicon)
                for variant, document in variants.items()
            ]
    headlines = data.read_rows(data_directory / "news" / HEADLINE_SOURCE / "train.jsonl.gz")
    return texts + [
        _label_terms(
            HEADLINE_SOURCE, index, "title", data.to_document(row), row["keywords"], lexicon
        )
        for index, row in enumerate(headlines)
        if row.get("keywords")
    ]


def _label_terms(
    source: str,
    row_index: int,
    variant: str,
    document: Document,
    keywords: list[str],
    lexicon: KeywordLexicon,
) -> LabeledText:
    """Find the terms of `document`, and mark those that equal or overlap one of `keywords`."""
    (text,) = segment_documents([document], lexicon)
    # The copies release the oversized buffers that these arrays are views of.
    distinct, occurrences = (array.copy() for array in find_terms(text, CHARACTER_KINDS))
    normalized = sorted({word for keyword in keywords if (word := normalize_text(keyword).strip())})
    keys = hash_words(normalized)
    is_keyword = (distinct["key"][:, None] == keys).any(axis=1)

    is_covered = np.zeros(len(text.codes) + 1, dtype=bool)
    for start, end, *_ in occurrences[is_keyword[occurrences["term_index"]]].tolist():
        is_covered[start + 1 : end + 1] = True
    covered_counts = is_covered.cumsum()
    overlaps = covered_counts[occurrences["end"]] > covered_counts[occurrences["start"]]
    overlap = np.bincount(occurrences["term_index"], overlaps) / distinct["count"]

    label_keys = {}
    if variant == "full" or source == HEADLINE_SOURCE:
        phrases = [words for words in map(get_segmenter().cut, normalized) if len(words) > 1]
        label_keys[fields.KEYWORD_COUNT] = keys
        label_keys[fields.FIRST_WORD_COUNT] = hash_words([words[0] for words in phrases])
        label_keys[fields.LAST_WORD_COUNT] = hash_words([words[-1] for words in phrases])
    if variant == "full":
        is_plausible = (distinct["aligned_count"] > 0) & (distinct["content_count"] > 0)
        label_keys[fields.POSITIVE_COUNT] = distinct["key"][is_keyword]
        label_keys[fields.NEGATIVE_COUNT] = distinct["key"][is_plausible & ~is_keyword]
    terms, fold = TermTable(distinct, occurrences), row_index % FOLD_COUNT
    return LabeledText(
        source, fold, variant, document, keywords, text, terms, is_keyword, overlap, label_keys
    )


def build_label_table(texts: Sequence[LabeledText]) -> HashTable:
    """Build `KeywordLexicon.labels` by counting the `label_keys` of `texts`."""
    keys_by_field = {
        field: np.sort(
            _concatenate_keys(text.label_keys[field] for text in texts if field in text.label_keys)
        )
        for field in _LABEL_FIELDS
    }
    negatives, counts = np.unique(keys_by_field[fields.NEGATIVE_COUNT], return_counts=True)
    positives = [keys for field, keys in keys_by_field.items() if field != fields.NEGATIVE_COUNT]
    table_keys = np.unique(
        _concatenate_keys([negatives[counts >= _MIN_NEGATIVE_COUNT], *positives])
    )
    values = {
        field: fields.LOG_COUNT_SCALE
        * np.log1p(keys.searchsorted(table_keys, "right") - keys.searchsorted(table_keys))
        for field, keys in keys_by_field.items()
    }
    return pack_table(table_keys, values)


def _concatenate_keys(arrays: Iterable[Keys]) -> Keys:
    """Concatenate `arrays`, of which there may be none."""
    return np.concatenate([np.empty(0, dtype=np.uint64), *arrays])
