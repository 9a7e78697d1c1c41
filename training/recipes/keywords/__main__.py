"""Build the bundled keywords model: `python -m newsbayes.training.recipes.keywords DATA`."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from newsbayes.keywords.extractor import Keyword, KeywordExtractor
from newsbayes.keywords.lexicon import KeywordLexicon
from newsbayes.keywords.ranking import get_vectors_checksum
from newsbayes.numeric.arrays import Arrays
from newsbayes.numeric.embeddings import WordVectors
from newsbayes.storage.model_directory import load_bundled_vectors
from newsbayes.storage.model_writer import save_model
from newsbayes.training.evaluation.metrics import compute_reliability_bins
from newsbayes.training.fitting.keyword_lexicon import count_corpus_terms
from newsbayes.training.recipes import data
from newsbayes.training.recipes.keywords.labeled_texts import (
    FOLD_COUNT,
    LabeledText,
    build_label_table,
    read_labeled_texts,
)
from newsbayes.training.recipes.keywords.lexicon import (
    build_term_table,
    build_word_lexicon,
    read_corpus,
)
from newsbayes.training.recipes.keywords.rankers import extract_out_of_fold_features, fit_rankers
from newsbayes.training.recipes.keywords.scoring import (
    TOP_K,
    compute_keyword_f1,
    extract_with_jieba,
    fold_case,
)
from newsbayes.training.recipes.keywords.wholeness_labels import (
    WholenessLabels,
    extract_wholeness_examples,
    read_wholeness_labels,
)
from newsbayes.training.recipes.publishing import RecipeEvaluation, publish_model

_MAX_COUNTED_TERMS = 12_000_000
Prediction = tuple[LabeledText, list[Keyword]]


class KeywordTrainer(NamedTuple):
    """The inputs that all folds share, because they do not depend on the labeled texts."""

    lexicon: KeywordLexicon
    wholeness_labels: WholenessLabels

    def fit(self, texts: Sequence[LabeledText]) -> Arrays:
        """Fit the label table and the rankers on `texts`, and return the model's arrays."""
        vectors = WordVectors.from_arrays(load_bundled_vectors().arrays)
        lexicon = self.lexicon._replace(labels=build_label_table(texts))
        examples = list(extract_out_of_fold_features(texts, lexicon, vectors))
        wholeness = list(extract_wholeness_examples(self.wholeness_labels, lexicon, vectors))
        return lexicon.to_arrays() | fit_rankers(examples, wholeness, lexicon.terms).to_arrays()

    def predict_held_out(
        self, texts: Sequence[LabeledText], is_held_out: Sequence[bool]
    ) -> list[Prediction]:
        """Fit on the texts that are not held out, and predict the complete texts that are."""
        pairs = list(zip(texts, is_held_out, strict=True))
        arrays = self.fit([text for text, held_out in pairs if not held_out])
        with tempfile.TemporaryDirectory() as temporary_directory:
            path = Path(temporary_directory, "keywords")
            manifest = {"vectors": get_vectors_checksum()}
            save_model(path, kind="keywords", manifest=manifest, arrays=arrays, extra_files={})
            test_texts = [text for text, held_out in pairs if held_out and text.variant == "full"]
            documents = [text.document for text in test_texts]
            keywords = KeywordExtractor(path).extract_many(documents, top_k=TOP_K)
            return list(zip(test_texts, keywords, strict=True))


def score_predictions(predictions: Sequence[Prediction]) -> float:
    """Return the micro F1 of `predictions`, in percent."""
    predicted = [[keyword.word for keyword in keywords] for _, keywords in predictions]
    return compute_keyword_f1(predicted, [text.keywords for text, _ in predictions])


def evaluate_recipe(trainer: KeywordTrainer, texts: Sequence[LabeledText]) -> dict[str, Any]:
    """Cross-validate by fold and by source, and return the model card's template values."""
    predictions = [
        prediction
        for fold in range(FOLD_COUNT)
        for prediction in trainer.predict_held_out(texts, [text.fold == fold for text in texts])
    ]
    rows, ratios = [], []
    for source in sorted({text.source for text, _ in predictions}):
        subset = [(text, keywords) for text, keywords in predictions if text.source == source]
        jieba_f1 = compute_keyword_f1(
            [extract_with_jieba(text.document) for text, _ in subset],
            [text.keywords for text, _ in subset],
        )
        f1 = score_predictions(subset)
        unseen_source_f1 = score_predictions(
            trainer.predict_held_out(texts, [text.source == source for text in texts])
        )
        ratios.append(f1 / jieba_f1)
        rows.append(
            [source, f"{jieba_f1:.1f}", f"{f1:.1f}", f"{ratios[-1]:.2f}", f"{unseen_source_f1:.1f}"]
        )
    scores = np.array([keyword.score for _, keywords in predictions for keyword in keywords])
    is_correct = [
        keyword.word.casefold() in fold_case(text.keywords)
        for text, keywords in predictions
        for keyword in keywords
    ]
    header = ["Set", "jieba.analyse", "Cross-validated", "Ratio", "Set left out"]
    return {
        "scores": data.format_markdown_table(header, rows),
        "mean_ratio": f"{np.mean(ratios):.2f}",
        "reliability": data.format_reliability_table(
            compute_reliability_bins(scores, np.array(is_correct))
        ),
    }


def build_model(data_directory: Path, output_directory: Path) -> None:
    """Fit and evaluate the model, and write it with its card to `output_directory`."""
    corpus = read_corpus(data_directory)
    lexicon = build_word_lexicon(corpus)
    term_table = build_term_table(count_corpus_terms(corpus, lexicon, max_terms=_MAX_COUNTED_TERMS))
    lexicon = lexicon._replace(terms=term_table)
    trainer = KeywordTrainer(lexicon, read_wholeness_labels(data_directory))
    texts = read_labeled_texts(data_directory, lexicon)
    publish_model(
        __file__,
        output_directory,
        kind="keywords",
        manifest={"data": {"texts": len(corpus)}, "vectors": get_vectors_checksum()},
        arrays=trainer.fit(texts),
        # The published model is fitted on every labeled text, so the scores are cross-validated.
        measure=lambda _: RecipeEvaluation(
            {"texts": f"{len(corpus):,}", **evaluate_recipe(trainer, texts)}
        ),
    )


if __name__ == "__main__":
    arguments = data.build_recipe_parser("keywords").parse_args()
    build_model(arguments.data, arguments.output)
