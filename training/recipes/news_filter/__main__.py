"""Build the bundled news filter: `python -m newsbayes.training.recipes.news_filter DATA`."""

import random
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from newsbayes.classify.classifier import Classifier
from newsbayes.classify.filtering import find_non_news
from newsbayes.classify.model import predict_texts
from newsbayes.storage.model_directory import BUNDLED_DIRECTORY
from newsbayes.text.batch import PreparedBatch
from newsbayes.training.corpus import Example
from newsbayes.training.data.counting import VocabularyRule
from newsbayes.training.recipes import data, editor
from newsbayes.training.recipes.bundling import publish_classifier
from newsbayes.training.recipes.news.corpus import FEATURES
from newsbayes.training.recipes.news_filter import synthetic
from newsbayes.training.recipes.publishing import RecipeEvaluation
from newsbayes.training.recipes.samples import sample_news
from newsbayes.training.recipes.spam.written import generate_template_messages
from newsbayes.training.trainer import Options, train

OPTIONS = Options(
    features=FEATURES,  # those of `news` and `topics`, so that all three share their term counts
    # 我, 你 and 吗 are strong indicators of chat.
    vocabulary=VocabularyRule(max_features=90_000, min_df=2, builtin_stop_words=False),
)
_LEAD_LENGTH = 80


def iter_news_texts(data_directory: Path, rng: random.Random) -> Iterator[str]:
    """Yield leads, headlines and clauses, so that length and a final 。 are uninformative."""
    for row in sample_news(data_directory, "train", 1200):
        text = data.to_document(row).joined
        yield text[:_LEAD_LENGTH]
        if row.get("title"):
            yield row["title"] + rng.choice(["", "", "。"])
        clause = rng.choice(re.split("[ ，：！？。\n]", text[:40]))
        if len(clause) > 3 and not re.search("[我你您]", clause):
            yield clause


def iter_negative_texts(data_directory: Path, news: list[str], rng: random.Random) -> Iterator[str]:
    """Yield messages, foreign text and gibberish."""
    sets = data.read_datasets(data_directory / "spam", "train")
    for row in sets["zh-personal"] + sets["en-sms"]:
        yield row["text"][:_LEAD_LENGTH].rstrip("。" if rng.random() < 0.5 else "")
    yield from (example.text for example in generate_template_messages(20))
    scale = len(news) // 300 + 1
    yield from synthetic.generate_foreign_texts("en", 15 * scale, rng)
    yield from synthetic.generate_foreign_texts("ja", 8 * scale, rng)
    for language in synthetic.LANGUAGES:
        yield from synthetic.generate_foreign_texts(language, scale, rng)
    yield from synthetic.generate_gibberish(news, 3 * scale, rng)


def measure_model(data_directory: Path, classifier: Classifier) -> RecipeEvaluation:
    """Compute the percentage of each `dev` set that the filter rejects."""
    spam = data.read_datasets(data_directory / "spam", "dev")
    english = data.read_rows(data_directory / "spell-en" / "jfleg" / "dev.jsonl.gz")
    sets = {
        "Model-labelled news": editor.read_editor_rows(data_directory, "dev"),
        "All news sets": list(sample_news(data_directory, "dev", 1000)),
        "zh-personal": spam["zh-personal"],
        "en-sms": spam["en-sms"],
        "jfleg, English essays": [{"text": row["target"]} for row in english],
    }
    news, table = Classifier(BUNDLED_DIRECTORY / "news").model, []
    for name, rows in sets.items():
        batch = PreparedBatch([data.to_document(row) for row in rows])
        spans = predict_texts(news, batch).spans
        rejected = find_non_news(classifier.model, batch, spans, confidences=np.zeros(len(rows)))
        table.append([name, len(rows), f"{100 * len(rejected) / len(rows):.1f}"])
    return RecipeEvaluation(
        {"scores": data.format_markdown_table(["Set", "Texts", "Given no label, %"], table)}
    )


def main() -> None:
    arguments, rng = data.build_recipe_parser("news-filter").parse_args(), random.Random(0)
    news = [text for text in iter_news_texts(arguments.data, rng) if text]
    examples = [Example(text, "news") for text in news]
    examples += [Example(text, "other") for text in iter_negative_texts(arguments.data, news, rng)]
    trained = train(examples, OPTIONS)
    publish_classifier(__file__, arguments.output, trained, partial(measure_model, arguments.data))


if __name__ == "__main__":
    main()
