"""Build the bundled spam model: `python -m newsbayes.training.recipes.spam DATA`."""

import re
from functools import partial
from pathlib import Path

from newsbayes.classify.classifier import Classifier
from newsbayes.classify.early_exit import EarlyExitPolicy
from newsbayes.classify.features import Features
from newsbayes.training.corpus import Example
from newsbayes.training.data.counting import VocabularyRule
from newsbayes.training.recipes import data
from newsbayes.training.recipes.bundling import publish_classifier
from newsbayes.training.recipes.publishing import RecipeEvaluation
from newsbayes.training.recipes.samples import sample_news
from newsbayes.training.recipes.spam.evaluation import format_dev_scores, format_heldout_scores
from newsbayes.training.recipes.spam.written import (
    generate_template_messages,
    generate_variants,
    read_messages,
)
from newsbayes.training.trainer import Options, train

OPTIONS = Options(
    algorithm="svm",
    # One source masks digits as x, mostly in spam. Real and masked digits must be the same term.
    features=Features(char_ngrams=(1, 2), fold_digits=True, digit_mask="x", word_vectors=True),
    # Stop words such as 您, "call" and "you" are strong indicators of spam.
    vocabulary=VocabularyRule(max_features=150_000, min_df=2, builtin_stop_words=False),
)
# Subtracted from the log-odds of spam, because a false positive costs more than a false negative.
SPAM_BIAS_PENALTY = 0.45
MAX_NEWS_CHARACTERS = 1000
# All ham e-mail comes from one forum, so its headers would leak the label.
_FORUM_HEADER = re.compile(
    r"Re: ?|^.*(?:发信站|发信人|※|标  题|的大作中提到|smth|SMTH|水木).*$", re.MULTILINE
)


def read_corpora(data_directory: Path, split: str) -> dict[str, list[Example]]:
    """Return the examples of `split` ("train" or "dev") of each public corpus, by name."""
    datasets = data.read_datasets(data_directory / "spam", split)
    return {
        name: [Example(row["text"], row["label"]) for row in rows]
        for name, rows in datasets.items()
    }


def sample_news_as_ham(data_directory: Path, split: str, rows_per_source: int) -> list[Example]:
    """Return up to `rows_per_source` truncated articles of each news source, labelled ham."""
    rows = sample_news(data_directory, split, rows_per_source)
    return [Example(data.to_document(row).joined[:MAX_NEWS_CHARACTERS], "ham") for row in rows]


def strip_forum_headers(examples: list[Example]) -> list[Example]:
    """Return `examples` without reply prefixes, forum headers and forum signatures."""
    return [example._replace(text=_FORUM_HEADER.sub("", example.text)) for example in examples]


def measure_classifier(data_directory: Path, classifier: Classifier) -> RecipeEvaluation:
    """Evaluate `classifier`, and return the score tables of the model card."""
    datasets = read_corpora(data_directory, "dev")
    datasets["news"] = sample_news_as_ham(data_directory, "dev", 300)
    datasets["zh-email, forum marks removed"] = strip_forum_headers(datasets["zh-email"])
    return RecipeEvaluation(
        {
            "dev_scores": format_dev_scores(classifier, datasets),
            "heldout_scores": format_heldout_scores(classifier, list(read_messages("heldout"))),
            "written_count": len(list(read_messages("train"))),
        }
    )


def main() -> None:
    """Train, evaluate and publish the spam model."""
    arguments = data.build_recipe_parser("spam").parse_args()
    corpora = read_corpora(arguments.data, "train")
    examples = [example for corpus in corpora.values() for example in corpus]
    training_only = [
        *sample_news_as_ham(arguments.data, "train", 600),
        *generate_template_messages(20),
        *read_messages("train"),
        *generate_variants(),
    ]
    examples = examples[::2] + strip_forum_headers(examples[1::2])
    result = train(examples, OPTIONS, training_only=training_only)
    head = result.fitted.model.head
    # Early exit is disabled, because the advertisement may be at the end of a message.
    result = result.with_model(
        head=head._replace(bias=head.bias - [0, SPAM_BIAS_PENALTY]), early_exit=EarlyExitPolicy()
    )
    measure = partial(measure_classifier, arguments.data)
    publish_classifier(__file__, arguments.output, result, measure)


if __name__ == "__main__":
    main()
