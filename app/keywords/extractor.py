"""The keyword extractor that Python callers, the command line and the service all use."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from os import PathLike
from typing import Literal

import numpy as np

from newsbayes.errors import InputError
from newsbayes.keywords.frequencies import NO_FREQUENCIES, CorpusFrequencies
from newsbayes.keywords.lexicon import KeywordLexicon
from newsbayes.keywords.ranking import KeywordRankers, rank_batch
from newsbayes.keywords.records import Records
from newsbayes.keywords.selection import select_keywords
from newsbayes.keywords.tfidf import rank_by_tf_idf
from newsbayes.keywords.words import segment_batch
from newsbayes.numeric.embeddings import WordVectors
from newsbayes.numeric.jit import bind_signature
from newsbayes.storage.model_directory import BUNDLED_DIRECTORY, load_bundled_vectors, open_model
from newsbayes.text.batch import PreparedBatch, prepare_batches
from newsbayes.text.characters import CHARACTER_KINDS, NORMALIZED_CODES, to_text
from newsbayes.text.document import Document
from newsbayes.text.glossary import Glossary
from newsbayes.text.normalization import AlignedBatch, normalize_text

Method = Literal["phrases", "tfidf"]
METHODS: tuple[Method, ...] = ("phrases", "tfidf")
_BUNDLED_MODEL = BUNDLED_DIRECTORY / "keywords"
# Each stage evicts the previous one's tables from the CPU's caches, so large batches are faster.
_BATCH_CHARACTERS = 131_072
_CLOUD_KEYWORDS_PER_TEXT = 80
_SCORE_DECIMALS = 4
_MAX_TOP_K = 2**31  # more than any text has, and safe in 64-bit arithmetic
_EMPTY_GLOSSARY = Glossary()


@dataclass(slots=True)
class Keyword:
    """A word or phrase, spelled as at its first occurrence. `count` includes the title.

    `score` is the probability that an editor would pick it; with `tfidf`, its TF-IDF weight.
    """

    word: str
    score: float
    count: int


class KeywordExtractor:
    """Extracts the words and phrases that best describe a text.

    Args:
        model: A directory written by `newsbayes frequencies` or by the keywords recipe. The
            default is the bundled model.
        user_words: Terms that are never split.
        stop_words: Terms that are never returned, in addition to the built-in stop words.
    """

    def __init__(
        self,
        model: str | PathLike[str] | None = None,
        *,
        user_words: Iterable[str] = (),
        stop_words: Iterable[str] = (),
    ) -> None:
        self.saved = open_model(model or _BUNDLED_MODEL, kind="keywords")
        self._frequencies = CorpusFrequencies.from_saved(self.saved)
        has_rankers = self._frequencies is NO_FREQUENCIES
        base = self.saved if has_rankers else open_model(_BUNDLED_MODEL, kind="keywords")
        self.lexicon = KeywordLexicon.from_arrays(base.arrays)
        vectors = WordVectors.from_arrays(load_bundled_vectors().arrays)
        rankers = KeywordRankers.from_saved(base)
        parameters = self.lexicon, vectors, self._frequencies, rankers, CHARACTER_KINDS
        example = segment_batch(PreparedBatch([]), self.lexicon)
        self._rank_batch = partial(bind_signature(rank_batch, *parameters, example, 1), *parameters)
        tables = self.lexicon.terms, self._frequencies
        overload = bind_signature(rank_by_tf_idf, *tables, example, np.empty(0, bool), 1)
        self._rank_by_tf_idf = partial(overload, *tables)
        self._user_words, self._stop_words = Glossary(user_words), Glossary(stop_words)
        for method in METHODS:  # load or compile every loop now, not in the first call
            self.extract("哈利·波特与新能源汽车的著作", method=method, stop_words=["与"])

    def extract(
        self,
        text: str,
        *,
        title: str | None = None,
        top_k: int = 10,
        method: Method = "phrases",
        stop_words: Iterable[str] | Glossary = _EMPTY_GLOSSARY,
    ) -> list[Keyword]:
        """Return the keywords of one text, by descending score.

        Args:
            text: The body of the text.
            title: Its title, whose words have more weight.
            top_k: The maximum number of keywords.
            method: "phrases" for the learned ranker, or "tfidf" for single words by TF-IDF.
            stop_words: Additional stop words for this call.
        """
        batch = PreparedBatch([Document(text, title)])
        return self.extract_batch(batch, top_k, method, stop_words)[0]

    def extract_batch(
        self,
        batch: PreparedBatch,
        top_k: int = 10,
        method: Method = "phrases",
        stop_words: Iterable[str] | Glossary = _EMPTY_GLOSSARY,
    ) -> list[list[Keyword]]:
        """Return one list of keywords per document of `batch`, which other engines may share.

        The options are those of `extract`. A text's keywords do not depend on the other texts.
        """
        if top_k < 1:
            raise InputError(f"top_k must be at least 1, got {top_k}.")
        if method not in METHODS:
            raise InputError(f'method must be "phrases" or "tfidf", got {method!r}.')
        if not isinstance(stop_words, Glossary):
            stop_words = Glossary(stop_words)
        stop_glossaries = [glossary for glossary in (self._stop_words, stop_words) if glossary]
        aligned, top_k = batch.get_alignment(), min(top_k, _MAX_TOP_K)
        segmented = segment_batch(batch, self.lexicon, self._user_words, stop_glossaries)
        if method == "tfidf":
            has_title = np.array([bool(title) for _, title in batch.documents], bool)
            selected = self._rank_by_tf_idf(segmented, has_title, top_k)
        else:
            ranked = self._rank_batch(segmented, top_k)
            for glossary in stop_glossaries:
                ranked = _drop_stop_words(aligned, ranked, glossary)
            selected = select_keywords(aligned.codes, aligned.offsets, ranked, top_k)
        return _build_keywords(aligned, selected)

    def extract_many(
        self,
        texts: Iterable[str | Document],
        *,
        top_k: int = 10,
        method: Method = "phrases",
        stop_words: Iterable[str] = (),
    ) -> list[list[Keyword]]:
        """Return one list of keywords per text, in order. The options are those of `extract`."""
        glossary = Glossary(stop_words)
        return [
            keywords
            for batch in prepare_batches(texts, _BATCH_CHARACTERS)
            for keywords in self.extract_batch(batch, top_k, method, glossary)
        ]

    def weigh_corpus(
        self, texts: Iterable[str | Document], *, stop_words: Iterable[str] = ()
    ) -> dict[str, float]:
        """Return each keyword's scores summed over `texts`, highest first, for `draw_cloud`."""
        totals: defaultdict[str, float] = defaultdict(float)
        spellings: dict[str, str] = {}
        glossary = Glossary(stop_words)
        for batch in prepare_batches(texts, _BATCH_CHARACTERS):
            results = self.extract_batch(batch, _CLOUD_KEYWORDS_PER_TEXT, stop_words=glossary)
            for keyword in chain.from_iterable(results):
                spelling = spellings.setdefault(normalize_text(keyword.word), keyword.word)
                totals[spelling] += max(keyword.score, 10**-_SCORE_DECIMALS)
        return dict(sorted(totals.items(), key=lambda item: -item[1]))


def _drop_stop_words(aligned: AlignedBatch, ranked: Records, stop_words: Glossary) -> Records:
    """Return the `ranked` candidates that are not in `stop_words`.

    Segmentation misses a stop word that starts or ends inside one of jieba's words.
    """
    text, offsets = to_text(aligned.codes), aligned.offsets.tolist()
    return ranked.compress(
        [
            text[offsets[index] + start : offsets[index] + end] not in stop_words
            for index, start, end, *_ in ranked.tolist()
        ]
    )


def _build_keywords(aligned: AlignedBatch, selected: Records) -> list[list[Keyword]]:
    """Group the RANKED_DTYPE records `selected` by text, and spell each as its source does."""
    keywords: list[list[Keyword]] = [[] for _ in aligned.sources]
    offsets, source_offsets = aligned.offsets.tolist(), aligned.starts.data
    for index, start, end, count, score, _, _ in selected.tolist():
        first, last = offsets[index] + start, offsets[index] + end - 1
        word = aligned.masked_sources[index][source_offsets[first] : source_offsets[last] + 1]
        if len(word) != end - start:  # it contains markup or invisible characters
            word = "".join(char for char in word if NORMALIZED_CODES[ord(char)])
        keywords[index].append(Keyword(word, round(score, _SCORE_DECIMALS), count))
    return keywords
