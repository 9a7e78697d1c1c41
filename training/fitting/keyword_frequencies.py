"""Keyword statistics from a user's corpus: document frequencies and stop word proposals."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from newsbayes.errors import InputError
from newsbayes.keywords.extractor import KeywordExtractor
from newsbayes.keywords.fields import COMMONNESS, MAX_IDF
from newsbayes.keywords.frequencies import STORED_TABLE_NAME
from newsbayes.keywords.words import is_content_word, segment_documents
from newsbayes.storage.model_writer import check_destination, save_model
from newsbayes.text.characters import to_text
from newsbayes.text.document import Document
from newsbayes.training.fitting.keyword_lexicon import count_corpus_terms, pack_table, to_commonness

_MAX_TERMS = 1_000_000


def save_frequencies(documents: Iterable[Document], output_directory: Path) -> int:
    """Save the IDF of the terms in `documents` as a keyword model. Return the document count."""
    check_destination(output_directory, "keywords")
    counts = count_corpus_terms(documents, KeywordExtractor().lexicon, max_terms=3 * _MAX_TERMS)
    if not counts.terms["content"].any():
        raise InputError("The data holds no words to count. Check the text column.")
    terms = counts.terms[np.argsort(~counts.terms["texts"], kind="stable")[:_MAX_TERMS]]
    # Rescale to the bundled model's range, which the ranker expects for a corpus of any size.
    corpus_max_idf = np.log(counts.text_count + 1)
    idf = MAX_IDF * (corpus_max_idf - np.log(terms["texts"] + 1)) / corpus_max_idf
    table = pack_table(terms["key"], {COMMONNESS: to_commonness(idf)})
    save_model(
        output_directory,
        kind="keywords",
        manifest={"data": {"texts": counts.text_count}},
        arrays=table.to_arrays(STORED_TABLE_NAME),
        extra_files={},
    )
    return counts.text_count


def propose_stop_words(documents: Iterable[Document], *, min_share: float) -> dict[str, float]:
    """Return the content words that occur in at least the fraction `min_share` of `documents`.

    Each maps to its fraction, highest first. A word must also occur in at least two documents.
    """
    lexicon = KeywordExtractor().lexicon
    counts: Counter[str] = Counter()
    text_count = 0
    for segmented in segment_documents(documents, lexicon):
        text, words = to_text(segmented.codes), segmented.words[["start", "end", "tag"]].tolist()
        counts.update(
            {
                text[start:end]
                for start, end, tag in words
                if end - start > 1 and is_content_word(tag, end - start)
            }
        )
        text_count += 1
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    min_count = max(min_share * text_count, 2)
    return {word: count / text_count for word, count in ranked if count >= min_count}
