from collections.abc import Iterable
from functools import partial
from pathlib import Path

from newsbayes.io.rows import Corpus
from newsbayes.numeric.arrays import Arrays
from newsbayes.numeric.mlp import MLP
from newsbayes.spelling.checker import SpellChecker
from newsbayes.spelling.chinese import bert_reranker, document_features, local_features
from newsbayes.spelling.chinese.bert_scorer import BertScorer, load_bert
from newsbayes.spelling.chinese.model import ChineseModel
from newsbayes.spelling.chinese.ranking import Rankers
from newsbayes.spelling.chinese.speller import KIND
from newsbayes.storage.model_directory import BUNDLED_DIRECTORY, open_model
from newsbayes.storage.model_writer import check_destination
from newsbayes.training.fitting.mlp import fit_mlp
from newsbayes.training.recipes import data
from newsbayes.training.recipes.publishing import RecipeEvaluation, publish_model
from newsbayes.training.recipes.spelling_zh import ranker_inputs, scoring
from newsbayes.training.recipes.spelling_zh.channel import ChannelFitter
from newsbayes.training.recipes.spelling_zh.collocations import fit_collocations
from newsbayes.training.recipes.spelling_zh.confusion_sets import fit_usage
from newsbayes.training.recipes.spelling_zh.corpora import (
    AnnotatedText,
    PublishedCorpus,
    read_examples,
    read_published,
    split_sentences,
)
from newsbayes.training.recipes.spelling_zh.language_model import fit_language_model
from newsbayes.training.recipes.spelling_zh.lexicon import build_word_list, count_words, fit_lexicon
from newsbayes.training.recipes.spelling_zh.mixture import (
    SOURCE_WEIGHTS,
    ExampleGroup,
    build_groups,
)
from newsbayes.training.recipes.spelling_zh.ranker_inputs import TrainingRows


def build_arrays(
    published: PublishedCorpus, examples: list[AnnotatedText], with_bert: bool
) -> Arrays:
    """Fit every part of the model, and return the arrays under their stored names."""
    text = f"{published.edited}\n{published.other}"
    language, words = fit_language_model(text), build_word_list(count_words(text))
    lexicon, fitter = fit_lexicon(words), ChannelFitter(language, words, published.edited)
    model = ChineseModel(
        language,
        fitter.fit(examples),
        lexicon,
        fit_collocations(text, lexicon, words, fitter.syllables),
        fit_usage(published.edited, lexicon),
    )
    groups = build_groups(model, fitter, examples, published.held_out)
    rankers = fit_rankers(groups)
    bert_ranker = fit_bert_ranker(groups, rankers) if with_bert else load_bundled_bert_ranker()
    model = model._replace(language=fit_language_model(text + join_corrected_sentences(examples)))
    return (
        model.to_arrays()
        | rankers.to_arrays()
        | bert_ranker.to_arrays("thorough", bert_reranker.FEATURE_NAMES)
    )


def join_corrected_sentences(examples: list[AnnotatedText]) -> str:
    """Return the corrected sentences three times, so that their everyday language survives pruning.

    They join the language model last, because the rankers must be fitted on text that it has not
    seen.
    """
    return 3 * "".join(
        dict.fromkeys(
            f"\n{sentence}"
            for example in examples
            for sentence in split_sentences(example.corrected)
        )
    )


def fit_rankers(groups: list[ExampleGroup]) -> Rankers:
    """Fit the local ranker, and then the whole-text ranker on its output."""
    parts = (
        (ranker_inputs.iter_local_rows(model, examples), SOURCE_WEIGHTS[source].local)
        for source, examples, model in groups
        if SOURCE_WEIGHTS[source].local
    )
    local = fit_ranker(parts, local_features.CATEGORY_COUNT, units=32, epochs=16)
    parts = (
        (ranker_inputs.iter_document_rows(model, local, examples), SOURCE_WEIGHTS[source].in_text)
        for source, examples, model in groups
    )
    return Rankers(local, fit_ranker(parts, document_features.CATEGORY_COUNT, units=12, epochs=8))


def fit_bert_ranker(groups: list[ExampleGroup], rankers: Rankers) -> MLP:
    """Fit the ranker over BERT's scores, on a sample of each group."""
    scorer, parts = BertScorer(load_bert()), []
    for source, examples, model in groups:
        _, weight, fraction, factor = SOURCE_WEIGHTS[source]
        if sample := examples[: round(fraction * len(examples))]:
            parts.append(
                (
                    ranker_inputs.iter_bert_rows(model, rankers, scorer, sample),
                    weight * factor / fraction,
                )
            )
    return fit_ranker(parts, bert_reranker.CATEGORY_COUNT, units=8, epochs=40)


def load_bundled_bert_ranker() -> MLP:
    arrays = open_model(BUNDLED_DIRECTORY / KIND, kind=KIND).arrays
    return MLP.from_arrays("thorough", arrays, bert_reranker.FEATURE_NAMES)


def fit_ranker(
    parts: Iterable[tuple[Iterable[TrainingRows], float]],
    category_count: int,
    *,
    units: int,
    epochs: int,
) -> MLP:
    """Fit a network on `parts`, each a pair of training rows and their weight."""
    rows = ranker_inputs.concatenate_rows(
        batch._replace(weights=batch.weights * weight) for part, weight in parts for batch in part
    )
    return fit_mlp(
        rows.numbers,
        rows.categories,
        rows.truth,
        category_count=category_count,
        weights=rows.weights,
        members=4,
        units=units,
        epochs=epochs,
        penalty=0.05,
    )


def measure_model(
    directory: Path, character_count: int, with_bert: bool, model: Path
) -> RecipeEvaluation:
    """Score the model in the directory `model` on the data in `directory`, for the card."""
    checker = SpellChecker(chinese=model, thorough=with_bert)
    checks: dict[str, scoring.Check] = {"default": checker.check_many}
    if with_bert:
        checks["thorough"] = partial(checker.check_many, thorough=True)
    return RecipeEvaluation(
        {"millions": f"{character_count / 1e6:.0f}", **scoring.build_tables(checks, directory)}
    )


def main() -> None:
    parser = data.build_recipe_parser(KIND)
    parser.add_argument("--text", type=Path, nargs="+", default=[], help="clean text of your own")
    parser.add_argument(
        "--thorough", action="store_true", help="fit and score the ranker over BERT too"
    )
    arguments = parser.parse_args()
    check_destination(arguments.output, KIND)
    own_texts = (document.joined for document in Corpus(arguments.text).iter_documents())
    published = read_published(arguments.data, own_texts if arguments.text else ())
    character_count = len(published.edited) + len(published.other)
    publish_model(
        __file__,
        arguments.output,
        kind=KIND,
        manifest={"data": {"characters": character_count}},
        arrays=build_arrays(published, read_examples(arguments.data), arguments.thorough),
        measure=partial(measure_model, arguments.data, character_count, arguments.thorough),
    )


if __name__ == "__main__":
    main()
