"""Model-labelled candidates: each is a complete term, or else a fragment or an accidental n-gram.

wholeness_labels.txt has one line per text: the text's hash, and then each candidate's hash, with
the prefix + if the candidate is complete and - if it is not.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from newsbayes.keywords.features import FeatureMatrix, extract_features
from newsbayes.keywords.frequencies import NO_FREQUENCIES
from newsbayes.keywords.lexicon import KeywordLexicon
from newsbayes.keywords.neighbor_features import append_neighbor_features
from newsbayes.keywords.terms import find_terms
from newsbayes.keywords.words import segment_documents
from newsbayes.numeric.arrays import Mask
from newsbayes.numeric.embeddings import WordVectors
from newsbayes.text.characters import CHARACTER_KINDS, to_text
from newsbayes.text.document import Document
from newsbayes.training.recipes.keywords.lexicon import read_documents

WholenessLabels = dict[Document, dict[str, bool]]  # the inner keys are the candidates' hashes
WholenessExample = tuple[FeatureMatrix, Mask]  # one text's labeled candidates, and their labels
LABELS_PATH = Path(__file__).with_name("wholeness_labels.txt")


def hash_text(text: str, digit_count: int) -> str:
    """Return the first `digit_count` hexadecimal digits of the SHA-256 of `text`."""
    return hashlib.sha256(text.encode()).hexdigest()[:digit_count]


def read_wholeness_labels(data_directory: Path) -> WholenessLabels:
    """Return the labels of the documents in `data_directory` that the labels file lists."""
    lines = (line.split() for line in LABELS_PATH.read_text("ascii").splitlines())
    labels = {key: {item[1:]: item[0] == "+" for item in items} for key, *items in lines}
    return {
        document: labels[key]
        for document in read_documents(data_directory)
        if (key := hash_text(document.joined, 12)) in labels
    }


def extract_wholeness_examples(
    labels: WholenessLabels, lexicon: KeywordLexicon, vectors: WordVectors
) -> Iterator[WholenessExample]:
    """Yield the features and labels of each document's labeled candidates."""
    texts = segment_documents(labels.keys(), lexicon)
    for text, is_whole in zip(texts, labels.values(), strict=True):
        terms = find_terms(text, CHARACTER_KINDS)
        features = extract_features(text, terms, lexicon, vectors, NO_FREQUENCIES, top_k=0)
        spans = features.terms[features.candidates][["start", "end"]].tolist()
        keys = [hash_text(to_text(text.codes[start:end]), 6) for start, end in spans]
        rows = np.flatnonzero([key in is_whole for key in keys])
        targets = np.array([is_whole[keys[row]] for row in rows], dtype=bool)
        yield append_neighbor_features(text, features, lexicon.terms, rows), targets
