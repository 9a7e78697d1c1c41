"""The `tfidf` method, which ranks single words by count multiplied by IDF."""

import numpy as np

from newsbayes.keywords.features import TITLE_BONUS
from newsbayes.keywords.fields import read_idf
from newsbayes.keywords.frequencies import CorpusFrequencies, override_entries
from newsbayes.keywords.records import Records
from newsbayes.keywords.selection import RANKED_DTYPE, find_top_indices
from newsbayes.keywords.span_keys import compute_span_key
from newsbayes.keywords.terms import allocate_slots, find_slot
from newsbayes.keywords.words import SegmentedBatch, is_content_word, slice_text
from newsbayes.numeric.arrays import Mask
from newsbayes.numeric.hash_table import HashTable, look_up_all
from newsbayes.numeric.jit import jit


@jit
def rank_by_tf_idf(
    term_table: HashTable,
    frequencies: CorpusFrequencies,
    batch: SegmentedBatch,
    has_title: Mask,
    top_k: int,
) -> Records:
    """Return each text's `top_k` best words as RANKED_DTYPE records, by text and descending score.

    Only the texts that `has_title` marks get the title bonus: a first line is not a title here.
    """
    ranked, ranked_count = np.empty(len(batch.words), RANKED_DTYPE), 0
    for text_index in range(len(has_title)):
        _, _, words, _, suffix_keys, title_end = slice_text(batch, text_index)
        slots, keys = allocate_slots(len(words)), np.empty(len(words), np.uint64)
        distinct, distinct_count, word_count = np.empty(len(words), RANKED_DTYPE), 0, 0
        for word in words:
            is_content = is_content_word(word.tag, word.end - word.start)
            word_count += is_content
            if is_content and word.end - word.start > 1:
                key = compute_span_key(suffix_keys, word.start, word.end)
                slot = find_slot(slots, keys, key)
                if not slots[slot]:
                    keys[distinct_count], row = key, distinct[distinct_count]
                    row.text_index, row.start, row.end = text_index, word.start, word.end
                    row.count = 0
                    slots[slot] = distinct_count = distinct_count + 1
                distinct[slots[slot] - 1].count += 1

        entries = look_up_all(term_table, keys[:distinct_count], 0)
        override_entries(frequencies, keys[:distinct_count], entries)
        scores = np.empty(distinct_count, np.float64)
        for index in range(distinct_count):
            row = distinct[index]
            count = row.count + TITLE_BONUS * (has_title[text_index] and row.start < title_end)
            scores[index] = row.score = count * read_idf(entries[index]) / word_count
        for index in find_top_indices(scores, min(top_k, distinct_count)):
            ranked[ranked_count] = distinct[index]
            ranked_count += 1
    return ranked[:ranked_count]
