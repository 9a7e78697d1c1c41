"""The commands that give a result for each text. They print one line of JSON per text."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from newsbayes.cli import options


class KeywordMethod(StrEnum):
    phrases = "phrases"
    tfidf = "tfidf"


def classify(
    context: Context,
    text: options.Text = None,
    title: options.Title = None,
    model: options.Model = None,
    explain: Annotated[
        bool, Option("--explain", help="List the words that contributed most.")
    ] = False,
    feedback: Annotated[
        Path | None, Option(metavar="FILE", help="Apply the corrections that a server stored.")
    ] = None,
    file: options.Input = None,
    output: options.Output = None,
    text_column: options.TextColumn = None,
    title_column: options.TitleColumn = None,
    encoding: options.Encoding = None,
    jobs: options.Jobs = 1,
) -> None:
    """Give the probability of every class."""
    from newsbayes.cli.batches import run_batch_command
    from newsbayes.processors import load_classify_processor

    loader = partial(load_classify_processor, model, explain, feedback)
    run_batch_command(loader, context, [model, feedback])


def keywords(
    context: Context,
    text: options.Text = None,
    title: options.Title = None,
    top_k: options.TopK = 10,
    method: Annotated[
        KeywordMethod, Option(help="tfidf ranks single words.")
    ] = KeywordMethod.phrases,
    model: options.KeywordsModel = None,
    user_words: options.UserWords = None,
    stop_words: options.StopWords = None,
    file: options.Input = None,
    output: options.Output = None,
    text_column: options.TextColumn = None,
    title_column: options.TitleColumn = None,
    encoding: options.Encoding = None,
    jobs: options.Jobs = 1,
) -> None:
    """Give the words and phrases that an editor would pick."""
    from newsbayes.cli.batches import run_batch_command
    from newsbayes.processors import load_keywords_processor, read_word_lists

    word_lists = read_word_lists(user_words, stop_words, encoding)
    loader = partial(load_keywords_processor, model, word_lists, top_k=top_k, method=method.value)
    run_batch_command(loader, context, [model, user_words, stop_words])


def analyze(
    context: Context,
    text: options.Text = None,
    title: options.Title = None,
    models: Annotated[
        list[str] | None,
        Option("--model", metavar="NAME_OR_DIR", help="Repeatable. [default: news and topics]"),
    ] = None,
    keywords: Annotated[bool, Option(help="Give keywords too.")] = True,
    top_k: options.TopK = 10,
    spellcheck: Annotated[bool, Option("--spellcheck", help="Check the spelling too.")] = False,
    user_words: options.UserWords = None,
    stop_words: options.StopWords = None,
    file: options.Input = None,
    output: options.Output = None,
    text_column: options.TextColumn = None,
    title_column: options.TitleColumn = None,
    encoding: options.Encoding = None,
    jobs: options.Jobs = 1,
) -> None:
    """Give classes, topics, keywords and spelling in one pass."""
    from newsbayes.cli.batches import run_batch_command
    from newsbayes.processors import load_analyze_processor, read_word_lists

    word_lists = read_word_lists(user_words, stop_words, encoding)
    loader = partial(
        load_analyze_processor,
        models,
        word_lists,
        keywords=keywords,
        top_k=top_k,
        spellcheck=spellcheck,
    )
    run_batch_command(loader, context, [*(models or []), user_words, stop_words])
