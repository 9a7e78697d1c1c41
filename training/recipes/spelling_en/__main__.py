"""Build the English spelling model: `python -m newsbayes.training.recipes.spelling_en DATA`."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from newsbayes.io.rows import Corpus
from newsbayes.numeric.arrays import Arrays, as_read_only
from newsbayes.spelling.checker import SpellChecker
from newsbayes.spelling.english.candidates import DeletionIndex
from newsbayes.spelling.english.prior import MAX_WORD_LENGTH, EnglishVocabulary
from newsbayes.spelling.english.speller import FEATURE_NAMES, KIND, EnglishSpeller
from newsbayes.storage.model_writer import check_destination
from newsbayes.training.recipes import data
from newsbayes.training.recipes.publishing import RecipeEvaluation, publish_model
from newsbayes.training.recipes.spelling_en import evaluation
from newsbayes.training.recipes.spelling_en.confusions import build_confusions
from newsbayes.training.recipes.spelling_en.error_model import fit_error_model
from newsbayes.training.recipes.spelling_en.examples import generate_examples, weight_misspellings
from newsbayes.training.recipes.spelling_en.languages import build_language_tables
from newsbayes.training.recipes.spelling_en.source_data import EnglishSourceData, build_prior
from newsbayes.training.recipes.spelling_en.sources import SCOWL, read_sources


def build_arrays(sources: EnglishSourceData, misspellings: list[tuple[str, str]]) -> Arrays:
    """Fit the model on `sources` and the (original, intended) pairs `misspellings`."""
    sources.established -= {original for original, _ in misspellings}
    arrays = {name: as_read_only(array) for name, array in build_prior(sources).items()}
    vocabulary = EnglishVocabulary(arrays)
    index = DeletionIndex.from_vocabulary(vocabulary)
    collected = weight_misspellings(misspellings, vocabulary)
    fitted = fit_error_model(
        collected + generate_examples(sources, vocabulary, len(collected)), vocabulary, index
    )
    confusions = build_confusions(sources, vocabulary, index, fitted)
    languages = build_language_tables().to_arrays()
    return arrays | fitted | confusions | languages | {"features": np.array(FEATURE_NAMES)}


def read_misspellings(data_directory: Path) -> list[tuple[str, str]]:
    """Read the lowercase (original, intended) training pairs in which each side is one word."""
    rows = data.read_datasets(data_directory / "spell-en", "train")["misspellings"]
    pairs = [(row["wrong"].lower(), row["right"].lower()) for row in rows]
    return [
        (original, intended)
        for original, intended in pairs
        if original != intended
        and len(original) <= MAX_WORD_LENGTH
        and re.fullmatch("[a-z']+", original + intended)
    ]


def measure_model(data_directory: Path, model: Path) -> RecipeEvaluation:
    """Evaluate the model directory `model` on the dev sets, and return the card's values."""
    sets, checker = (
        data.read_datasets(data_directory / "spell-en", "dev"),
        SpellChecker(english=model),
    )
    scores = evaluation.compute_scores(sets, evaluation.Corrector.from_checker(checker))
    changed_count, word_count = evaluation.count_changed_words(
        EnglishSpeller(model), data_directory
    )
    rows = [[name, f"{score:.2f}"] for name, score in scores.items()]
    card = {
        "scores": data.format_markdown_table(["Measure", "Percent"], rows),
        "changed": changed_count,
        "words": word_count,
        "sentences": data.format_reliability_table(
            evaluation.compute_reliability(checker, sets["jfleg"])
        ),
        "lone_words": data.format_reliability_table(
            evaluation.compute_reliability(checker, sets["toefl"])
        ),
    }
    return RecipeEvaluation(card)


def main(argv: list[str] | None = None) -> None:
    """Build the model with the command-line arguments `argv`."""
    parser = data.build_recipe_parser(KIND)
    parser.add_argument(
        "--text", type=Path, nargs="+", metavar="FILE", help="your own correct text, to learn from"
    )
    parser.add_argument(
        "--scowl", type=Path, default=SCOWL, help="the directory of SCOWL's word lists"
    )
    arguments = parser.parse_args(argv)
    check_destination(arguments.output, KIND, arguments.text or ())
    sources = read_sources(arguments.data, arguments.scowl)
    if arguments.text:
        sources.add_text(document.joined for document in Corpus(arguments.text).iter_documents())
    misspellings = read_misspellings(arguments.data)
    publish_model(
        __file__,
        arguments.output,
        kind=KIND,
        manifest={"data": {"misspellings": len(misspellings)}},
        arrays=build_arrays(sources, misspellings),
        measure=partial(measure_model, arguments.data),
    )


if __name__ == "__main__":
    main()
