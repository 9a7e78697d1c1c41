"""The rankers' training examples, and the weight of each source.

The weights set the rankers' prior for each error type, in a sentence and in an article.
"""

import random
import zlib
from typing import NamedTuple

from newsbayes.spelling.chinese.model import ChineseModel
from newsbayes.training.recipes.spelling_zh import error_injection
from newsbayes.training.recipes.spelling_zh.channel import ChannelFitter
from newsbayes.training.recipes.spelling_zh.corpora import AnnotatedText, Edit, split_sentences


class SourceWeights(NamedTuple):
    """The weights of one source of examples."""

    local: float  # each example's weight for the local ranker
    in_text: float  # its weight for the whole-text and the BERT ranker
    bert_fraction: float  # the fraction of examples used for the BERT ranker, as BERT is slow
    bert_factor: float = 1  # an extra weight factor for the BERT ranker


SOURCE_WEIGHTS = {
    "cctc": SourceWeights(1.5, 46, 0.8),
    "cscd-ns": SourceWeights(2, 4, 0.75),
    "ctc2021": SourceWeights(1.5, 1, 0.4),
    "ecspell": SourceWeights(0.25, 0.1, 0),
    "midu2022": SourceWeights(0.7, 0.2, 0.1),
    "nlpcc2023": SourceWeights(1.5, 4, 0.5),
    "sighan": SourceWeights(0.6, 0.1, 0.03),
    "paragraph": SourceWeights(0, 4, 0),
    # Held-out news, as published and with injected errors. The latter are keyed by function name.
    "clean article": SourceWeights(0.7, 1.8, 0.09),
    "clean sentence": SourceWeights(0, 11.8, 0.17, bert_factor=0.6),
    "article": SourceWeights(0, 0.08, 0.07),
    "replace_character": SourceWeights(0.25, 0.8, 0.03),
    "replace_particle": SourceWeights(0.4, 1.2, 0.05),
    "replace_two_characters": SourceWeights(0.15, 0.1, 0.03),
    "insert_duplicate_character": SourceWeights(0.2, 0.48, 0.05),
    "insert_duplicate_word": SourceWeights(0.2, 0.025, 0.04),
    "swap_characters": SourceWeights(0.15, 0.05, 0.05),
    "drop_character": SourceWeights(0.1, 0.03, 0.03),
    "drop_from_long_word": SourceWeights(0.15, 0.06, 0.05),
}
_FOLD_COUNT = 4
_CLEAN_SENTENCES = 15_000


class ExampleGroup(NamedTuple):
    """Examples from one source, and the model with which to compute their features."""

    source: str
    examples: list[AnnotatedText]
    model: ChineseModel  # fitted without these examples


def build_groups(
    model: ChineseModel,
    fitter: ChannelFitter,
    real_examples: list[AnnotatedText],
    held_out: list[str],
) -> list[ExampleGroup]:
    """Group real examples by fold and source, and add synthetic ones from `held_out` texts."""
    groups = []
    for fold in range(_FOLD_COUNT):
        fold_mask = [
            zlib.crc32(example.corrected.encode()) % _FOLD_COUNT == fold
            for example in real_examples
        ]
        training_examples = [
            example
            for example, is_in_fold in zip(real_examples, fold_mask, strict=True)
            if not is_in_fold
        ]
        fold_examples = [
            example
            for example, is_in_fold in zip(real_examples, fold_mask, strict=True)
            if is_in_fold
        ]
        fold_model = model._replace(channel=fitter.fit(training_examples))
        groups += [
            ExampleGroup(
                source,
                [example for example in fold_examples if example.source == source],
                fold_model,
            )
            for source in SOURCE_WEIGHTS
        ]
        groups.append(ExampleGroup("paragraph", build_paragraphs(fold_examples), fold_model))
    synthetic = _generate_examples(error_injection.ErrorGenerator(fitter, real_examples), held_out)
    groups += [ExampleGroup(source, examples, model) for source, examples in synthetic.items()]
    return [group for group in groups if group.examples]


def build_paragraphs(examples: list[AnnotatedText]) -> list[AnnotatedText]:
    """Join native writers' sentences, because no data set has paragraphs with many errors."""
    rng, joined = random.Random(0), []
    remaining = [
        example for example in examples if example.source in ("cscd-ns", "nlpcc2023", "ctc2021")
    ]
    while remaining:
        count, original, edits = rng.randint(3, 20), "", []
        for example in remaining[:count]:
            edits += [
                Edit(start + len(original), end + len(original), replacement)
                for start, end, replacement in example.edits
            ]
            original += f"{example.original}\n"
        joined.append(AnnotatedText("paragraph", original, tuple(edits)))
        del remaining[:count]
    return joined


def _generate_examples(
    generator: error_injection.ErrorGenerator, held_out: list[str]
) -> dict[str, list[AnnotatedText]]:
    """Return clean and synthetic examples from the `held_out` texts, keyed by source."""
    rng = random.Random(0)
    articles = rng.sample(held_out, len(held_out))[len(held_out) // 2 :]
    clean = [
        sentence
        for text in articles
        for sentence in split_sentences(text)
        if 8 <= len(sentence) <= 100
    ]
    rng.shuffle(clean)
    counts: dict[error_injection.ErrorFunction, int] = {
        generator.replace_character: 16_000,
        error_injection.replace_particle: len(clean),
        generator.replace_two_characters: 3000,
        error_injection.insert_duplicate_character: 2500,
        error_injection.insert_duplicate_word: 1000,
        error_injection.swap_characters: 3000,
        error_injection.drop_character: 3000,
        error_injection.drop_from_long_word: 5000,
    }
    synthetic = {}
    for error_function, count in counts.items():
        sample = rng.sample(clean, min(count, len(clean)))
        examples = (error_injection.inject_errors(text, [error_function], rng) for text in sample)
        synthetic[error_function.__name__] = [example for example in examples if example.edits]
    article_errors = [*6 * [generator.replace_character], *counts]
    synthetic["article"] = [
        error_injection.inject_errors(
            text, rng.choices(article_errors, k=rng.choice([1, 1, 2, 3, 5])), rng
        )
        for text in articles
        if len(text) > 150
    ]
    synthetic["clean article"] = [AnnotatedText("clean", text) for text in held_out]
    synthetic["clean sentence"] = [
        AnnotatedText("clean", text) for text in clean[:_CLEAN_SENTENCES]
    ]
    return synthetic
