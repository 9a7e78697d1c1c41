"""The settings of training."""

from dataclasses import dataclass, field

from newsbayes.classify.features import Features
from newsbayes.classify.weighting import Weighting
from newsbayes.training.data.counting import SHARD_CHARACTERS, VocabularyRule
from newsbayes.training.fitting.algorithms import Algorithm
from newsbayes.training.fitting.self_training import SelfTraining

# `lead_ends` gives extra weight to about the length of a title, twice, and of a first paragraph.
DEFAULT_FEATURES = Features(
    char_ngrams=(1, 2), char_ngrams_end=300, lead_ends=(30, 30, 150), word_vectors=True
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """The settings of `train`."""

    algorithm: str | Algorithm = "multinomial-nb"  # a key of ALGORITHMS, or "auto" to try all
    alpha: float | None = None  # the smoothing of Naive Bayes; None searches for it
    features: Features = DEFAULT_FEATURES
    weighting: Weighting = "tfidf"
    vocabulary: VocabularyRule = field(default_factory=VocabularyRule)
    multi_label: bool = False  # also implied by any example with a tuple of labels
    self_training: SelfTraining | None = None  # None uses the defaults, if they show a gain
    score_all: bool = False  # score every fold, not only as many as calibration needs
    score_watch_list: bool = True  # False skips its cross-validation, which only yields scores
    jobs: int | None = 1  # processes that count terms; None uses every core for a large corpus
    shard_characters: int = SHARD_CHARACTERS
