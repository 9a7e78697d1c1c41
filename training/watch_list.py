"""The steps of `train` for a watch list: rare classes, and one that stands for everything else."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from newsbayes.classify.seeds import SeedWeights
from newsbayes.classify.weighting import Vectorizer
from newsbayes.errors import InputError
from newsbayes.io.spool import Spool
from newsbayes.numeric.arrays import Floats, Mask
from newsbayes.training.corpus import Example
from newsbayes.training.data.blocks import make_blocks, stack_terms
from newsbayes.training.data.counting import count_text_terms
from newsbayes.training.data.folds import NEVER_HELD_OUT
from newsbayes.training.data.labels import Role
from newsbayes.training.data.pool import sample_pool
from newsbayes.training.data.seeds import Seeds, remove_seed_words
from newsbayes.training.evaluation.metrics import Predictions
from newsbayes.training.fitting.fitted_model import FittedModel
from newsbayes.training.fitting.watch_list import ALGORITHM, WatchListData
from newsbayes.training.options import Options
from newsbayes.training.preparation import PreparedCorpus, Sources
from newsbayes.training.result import TrainingResult


def train_watch_list(
    sources: Sources, seeds: Seeds, pool: Iterable[Example], options: Options
) -> TrainingResult:
    """Fit and cross-validate a watch list. It reads every text whole, to find every seed word."""
    defaults = Options()
    for name in ("algorithm", "alpha", "weighting"):
        if (value := getattr(options, name)) != getattr(defaults, name):
            raise InputError(
                f"Seeds with a background class are fitted by {ALGORITHM}, which does not take "
                f"{name}={value!r}. Omit {name}."
            )
    labeled = Spool(sources[Role.SCORED])
    sample = sample_pool(pool, labeled, seeds, options.features)
    sources = {**sources, Role.SCORED: labeled, Role.UNLABELED: sample.examples}
    corpus = PreparedCorpus(sources, seeds, options)
    data = _vectorize_corpus(corpus, sample.weights)
    held_out = _cross_validate(corpus, data, options.score_watch_list)
    every_text = np.ones(len(data.truth), bool)
    model = corpus.build_model("tfidf", **data.fit_model(every_text)._asdict())
    fitted = FittedModel(model, corpus.build_metadata(ALGORITHM, {}, data.embeddings, held_out))
    notes = tuple(_list_weak_seeds(data, every_text))
    if sample.is_redundant:
        notes += ("The unlabelled texts were not learned from: the labelled ones represent them.",)
    return TrainingResult(fitted, [], held_out, corpus.examples, corpus.unlabeled_rows, notes)


def _vectorize_corpus(corpus: PreparedCorpus, sample_weights: Floats) -> WatchListData:
    assert corpus.seeds
    vectorizer = corpus.build_vectorizer("tfidf")
    rows, terms, embeddings = zip(*make_blocks(corpus.counted, vectorizer), strict=True)
    order = np.concatenate(rows).argsort()
    matches = corpus.match_rows(range(len(order)))
    is_labeled = (corpus.roles == Role.SCORED) | (corpus.roles == Role.TRAINING_ONLY)
    pool_weights = np.append(np.zeros(corpus.unlabeled_rows.start), sample_weights)
    fingerprints = corpus.counted.fingerprints
    pool_weights[np.isin(fingerprints, fingerprints[is_labeled])] = 0  # the label overrides it
    labels = corpus.supervision.labels
    return WatchListData(
        seeds=corpus.seeds,
        terms=vstack(terms, format="csr")[order],
        embeddings=np.concatenate(embeddings)[order],
        contexts=_vectorize_contexts(corpus, corpus.seeds, vectorizer, matches.any(axis=1)),
        matches=matches,
        truth=labels.targets.astype(bool).toarray(),
        is_labeled=is_labeled,
        is_seed=corpus.roles == Role.SEED,
        pool_weights=pool_weights,
        multi_label=labels.multi_label,
    )


def _vectorize_contexts(
    corpus: PreparedCorpus, seeds: SeedWeights, vectorizer: Vectorizer, has_match: Mask
) -> csr_array:
    """Return the term vectors of the matched texts without the seed words. Other rows are empty."""
    rows = has_match.nonzero()[0]
    texts = (corpus.examples[row].text for row in rows.tolist())
    contexts = remove_seed_words(seeds.words, texts, corpus.features)
    term_counts = count_text_terms(corpus.features, contexts)
    vectors = [vectorizer.vectorize_counts(*counts) for counts in term_counts]
    selection = eye_array(len(has_match), format="csc")[:, rows]
    return csr_array(selection @ stack_terms(vectors, len(vectorizer.idf)))


def _cross_validate(corpus: PreparedCorpus, data: WatchListData, is_enabled: bool) -> Predictions:
    """Predict each scored text with a fit on the other folds and the pool, if `is_enabled`."""
    _, folds, is_scored, _ = corpus.supervision
    rows = (is_enabled & is_scored & (folds != NEVER_HELD_OUT)).nonzero()[0]
    probabilities = np.empty((len(rows), len(corpus.classes)))
    for fold in np.unique(folds[rows]):
        is_in_fold = folds[rows] == fold
        model = data.fit_model(folds != fold)
        probabilities[is_in_fold] = data.predict_rows(model, rows[is_in_fold])
    return corpus.build_predictions(rows, probabilities, np.ones(len(rows), bool))


def _list_weak_seeds(data: WatchListData, is_included: Mask) -> Iterator[str]:
    """Yield a note that names the seed words that are more often wrong than right."""
    words = np.array(data.seeds.words, object)
    weak_words = [
        word
        for label, is_member in enumerate(data.seeds.membership.T)
        for word in words[is_member][data.estimate_precisions(label, is_included) < 0.5]
    ]
    if weak_words:
        yield (
            "These seeds often occur in texts of other classes, so they count only where the rest "
            f"of the text agrees: {', '.join(weak_words)}. Labelled texts overrule this estimate."
        )
