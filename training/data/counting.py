"""The first pass over a corpus: count each text's terms, and select the vocabulary from them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, pairwise
from typing import NamedTuple

import joblib
import numpy as np
import stopwordsiso

from newsbayes.classify.features import Features, get_term_finder
from newsbayes.classify.terms import NGRAM_SALT
from newsbayes.errors import InputError
from newsbayes.io.spool import Spool
from newsbayes.numeric.arrays import Floats, Ints, Keys, as_read_only, find_run_boundaries
from newsbayes.numeric.embeddings import WordVectors
from newsbayes.numeric.hash_table import HashTable
from newsbayes.storage.manifest_settings import ManifestSettings
from newsbayes.storage.model_directory import load_bundled_vectors
from newsbayes.text.batch import prepare_batches
from newsbayes.text.document import iter_batches
from newsbayes.text.hashing import hash_words
from newsbayes.text.normalization import normalize_text
from newsbayes.training.fitting import workers

SHARD_CHARACTERS = 500_000
_MAX_IN_PROCESS_SHARDS = 30  # counting this many takes less time than starting workers
_MAX_PENDING_FREQUENCIES = 2_000_000  # (key, frequency) pairs that are buffered between merges


@cache
def load_default_stop_words() -> tuple[str, ...]:
    """Return stopwords-iso's Chinese stop words and scikit-learn's English ones.

    The English list of stopwords-iso includes content words, such as "computer" and "good".
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return tuple(sorted(stopwordsiso.stopwords("zh") | ENGLISH_STOP_WORDS))


@dataclass(frozen=True, slots=True, kw_only=True)
class VocabularyRule(ManifestSettings):
    """Selects the `max_features` terms with the highest document frequency.

    Stop words are excluded, as are terms in fewer than `min_df` texts or in more than the
    fraction `max_df` of them.
    """

    max_features: int = 500_000
    min_df: int = 1
    max_df: float = 1.0
    stop_words: tuple[str, ...] = ()
    builtin_stop_words: bool = True

    def compute_stop_keys(self) -> Keys:
        """Return the keys of the stop words, both as words and as character n-grams."""
        words = [*self.stop_words, *(load_default_stop_words() if self.builtin_stop_words else ())]
        keys = hash_words([normalize_text(word) for word in words])
        return np.append(keys, keys ^ NGRAM_SALT)

    def load_word_vectors(self) -> WordVectors:
        """Return the bundled vectors without `stop_words`. Built-in ones have tiny norms."""
        stop_keys = hash_words([normalize_text(word) for word in self.stop_words])
        return WordVectors.from_arrays(load_bundled_vectors().arrays).exclude_words(stop_keys)


class Vocabulary(NamedTuple):
    """The terms that a model knows."""

    columns: HashTable  # maps a term's key to its column index
    idf: Floats  # shape (term_count,)


class _Shard(NamedTuple):
    """The term counts of consecutive texts. Text i has the entries offsets[i]:offsets[i + 1]."""

    keys: Keys
    counts: Ints
    offsets: Ints
    distinct_keys: Keys
    document_frequencies: Ints  # shaped like `distinct_keys`


class CountedTexts:
    """Every text's term keys and counts, stored on disk.

    `jobs` is joblib's `n_jobs`. With None, only a large corpus starts worker processes.
    """

    def __init__(
        self,
        texts: Iterable[str],
        features: Features,
        rule: VocabularyRule,
        jobs: int | None = 1,
        shard_characters: int = SHARD_CHARACTERS,
    ) -> None:
        self._rule, self._rows = rule, Spool[tuple[bytes, bytes]]()
        self._frequencies: list[tuple[Keys, Ints]] = [
            (np.empty(0, np.uint64), np.empty(0, np.int32))
        ]
        fingerprints, self.entry_count = [np.empty(0, np.uint64)], 0
        for shard in _count_shards(iter_batches(texts, len, shard_characters), features, jobs):
            keys, counts = shard.keys, shard.counts
            for start, end in pairwise(shard.offsets.tolist()):
                self._rows.append((keys[start:end].tobytes(), counts[start:end].tobytes()))
            hash_sums = np.cumsum((keys ^ keys >> np.uint64(31)) * counts.view(np.uint32))
            fingerprints.append(np.diff(np.append(np.uint64(0), hash_sums)[shard.offsets]))
            self.entry_count += len(keys)
            self._frequencies.append((shard.distinct_keys, shard.document_frequencies))
            if sum(len(pending) for pending, _ in self._frequencies[1:]) > _MAX_PENDING_FREQUENCIES:
                self._merge_frequencies()
        # Equal for texts with the same terms, whatever their markup, script and letter case.
        self.fingerprints: Keys = np.concatenate(fingerprints)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, row: int) -> tuple[Keys, Ints]:
        keys, counts = self._rows[row]
        return np.frombuffer(keys, np.uint64).copy(), np.frombuffer(counts, np.int32).copy()

    def build_vocabulary(self, max_terms: int) -> Vocabulary:
        """Select up to `max_terms` terms by the rule. Raises InputError if none is left."""
        keys, frequencies = self._merge_frequencies()
        rule = self._rule
        is_allowed = (rule.min_df <= frequencies) & (frequencies <= rule.max_df * len(self))
        is_allowed &= ~_index_keys(np.unique(rule.compute_stop_keys())).find(keys)[0]
        keys, frequencies = _select_frequent(keys[is_allowed], frequencies[is_allowed], max_terms)
        if not len(keys):
            raise InputError(
                f"The texts have no terms left after stop words, min_df={rule.min_df} and "
                f"max_df={rule.max_df} are applied. Check the text column and those options."
            )
        # The formula of TfidfTransformer, which has no partial_fit.
        idf = np.log((1 + len(self)) / (1 + frequencies)) + 1
        return Vocabulary(_index_keys(keys), as_read_only(idf.astype(np.float32)))

    def _merge_frequencies(self) -> tuple[Keys, Ints]:
        """Sum the buffered frequencies by key. The rarest terms are dropped to bound memory."""
        keys, frequencies = map(np.concatenate, zip(*self._frequencies, strict=True))
        order = np.argsort(keys, kind="stable")  # merges the runs, which are already sorted
        keys = keys[order]
        starts = find_run_boundaries(keys)[:-1]
        totals = np.add.reduceat(frequencies[order], starts, dtype=frequencies.dtype)
        max_terms = max(2 * _MAX_PENDING_FREQUENCIES, 4 * self._rule.max_features)
        self._frequencies = [_select_frequent(keys[starts], totals, max_terms)]
        return self._frequencies[0]


def count_text_terms(features: Features, texts: Sequence[str]) -> list[tuple[Keys, Ints]]:
    """Return the keys of each text's distinct terms, and their counts."""
    finder = get_term_finder(features)
    batches = map(finder.get_tokens, prepare_batches(texts))
    return [row for tokens in batches for row in finder.count_terms(tokens, tokens.find_leads())]


def _index_keys(keys: Keys) -> HashTable:
    """Build a table that maps each key to its index in `keys`."""
    return HashTable.build(keys, np.arange(len(keys), dtype=np.uint32))


def _select_frequent(keys: Keys, frequencies: Ints, limit: int) -> tuple[Keys, Ints]:
    """Return the `limit` most frequent keys and their frequencies, in their original order."""
    if len(keys) <= limit:
        return keys, frequencies
    selected = np.sort(np.argsort(-frequencies, kind="stable")[:limit])
    return keys[selected], frequencies[selected]


def _count_shards(
    batches: Iterator[list[str]], features: Features, jobs: int | None
) -> Iterator[_Shard]:
    """Yield a shard for each batch of texts, in order."""
    if jobs is None:
        for batch in islice(batches, _MAX_IN_PROCESS_SHARDS):
            yield _count_shard(features, batch)
    if first_batch := next(batches, None):
        # Workers return their counts and write no file, so they can run on other machines.
        count_shard = joblib.delayed(_count_shard)
        tasks = (count_shard(features, batch) for batch in chain([first_batch], batches))
        yield from workers.create_parallel(jobs or -1, return_as="generator", batch_size=1)(tasks)
        if jobs != 1:
            workers.stop_workers()


def _count_shard(features: Features, texts: Sequence[str]) -> _Shard:
    rows = count_text_terms(features, texts)
    keys, counts = map(np.concatenate, zip(*rows, strict=True))
    distinct_keys, frequencies = np.unique(keys, return_counts=True)
    offsets = np.cumsum([0, *(len(row_keys) for row_keys, _ in rows)])
    return _Shard(keys, counts, offsets, distinct_keys, frequencies.astype(np.int32))
