"""`newsbayes spellcheck`, for a text, an article, or each row of a file."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from newsbayes.cli import options
from newsbayes.errors import InputError
from newsbayes.io.documents.suffixes import (
    ARTICLE_SUFFIXES,
    MARKDOWN_SUFFIXES,
    UNSUPPORTED_SUFFIXES,
    WORD_SUFFIX,
)

if TYPE_CHECKING:
    from newsbayes.io.batches import Processor
    from newsbayes.spelling.checker import SpellChecker

_SENTENCE_HINT = re.compile(r"[\s，。：！？]|://")


def spellcheck(
    context: Context,
    text: Annotated[
        str | None,
        Argument(help="A text, or a .txt, .md, .html or .docx article. Default: standard input."),
    ] = None,
    title: options.Title = None,
    ignore: Annotated[list[str] | None, Option(metavar="WORD", help="Leave this as it is.")] = None,
    threshold: Annotated[
        float | None, Option(min=0, max=1, help="Apply suggestions above it. [default: 0.5]")
    ] = None,
    user_words: options.UserWords = None,
    rules: Annotated[
        Path | None, Option(metavar="FILE", help="House rules: a wrong,right pair on each line.")
    ] = None,
    thorough: Annotated[
        bool, Option("--thorough", help="Rescore doubtful sentences with BERT.")
    ] = False,
    thorough_model: Annotated[
        str | None, Option(metavar="DIRECTORY", help="A local BERT. Implies --thorough.")
    ] = None,
    chinese_model: options.SpellingModel = None,
    english_model: options.SpellingModel = None,
    file: options.Input = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The corrected article; or rows as .xlsx, .csv or JSON Lines.",
        ),
    ] = None,
    text_column: options.TextColumn = None,
    title_column: options.TitleColumn = None,
    encoding: options.Encoding = None,
    jobs: options.Jobs = 1,
) -> None:
    """Correct Chinese and English spelling."""
    load_checker = partial(
        _load_checker,
        user_words,
        tuple(ignore or ()),
        rules,
        encoding,
        thorough_model or thorough,
        chinese_model,
        english_model,
    )
    check_options: dict[str, Any] = {"thorough": bool(thorough_model or thorough)}
    if threshold is not None:
        check_options["threshold"] = threshold
    inputs = [user_words, rules, thorough_model, chinese_model, english_model]
    if path := _find_article_path(text, file, output):
        from newsbayes.cli.proofreading import check_article_output, report_result
        from newsbayes.io.documents.articles import read_article
        from newsbayes.spelling.proofreading import proofread_article

        check_article_output(path, output, inputs)
        article = read_article(path, encoding)
        report_result(proofread_article(load_checker(), article, title, **check_options), output)
    else:
        from newsbayes.cli.batches import run_batch_command

        run_batch_command(
            partial(_build_batch_function, load_checker, check_options), context, inputs
        )


def _find_article_path(text: str | None, file: Path | None, output: Path | None) -> Path | None:
    """Return the file to check as one article, or None for a literal text or a file of rows."""
    if file and text is not None:
        raise InputError("Give a TEXT or --input, not both.")
    # Unlike Path's methods, those of os.path accept a text that is too long to be a file name.
    if text and os.path.isdir(text):  # noqa: PTH112
        raise InputError(
            f"{text} is a directory. Name one article in it, or use --input for files of rows. "
            "To check the name itself, send it on standard input."
        )
    path = file or Path(text or "")
    suffix = path.suffix.lower()
    if suffix not in (*ARTICLE_SUFFIXES, *UNSUPPORTED_SUFFIXES):
        return None
    if text and _SENTENCE_HINT.search(text) and not os.path.isfile(text):  # noqa: PTH113
        return None  # a sentence that ends with a file name
    if suffix in UNSUPPORTED_SUFFIXES:
        raise InputError(f"Cannot read {path}. Save it as .docx or .txt.")
    if not file or suffix == WORD_SUFFIX:
        return path
    # --input has a text on each line, unless the output is an article too.
    if output:
        return path if output.suffix.lower() in ARTICLE_SUFFIXES else None
    return path if suffix in MARKDOWN_SUFFIXES else None


def _load_checker(
    user_words: Path | None,
    ignore: tuple[str, ...],
    rules: Path | None,
    encoding: str | None,
    thorough: bool | str,
    chinese: str | None,
    english: str | None,
) -> SpellChecker:
    from newsbayes.io.sources import read_words
    from newsbayes.spelling.checker import SpellChecker
    from newsbayes.spelling.rules import read_rules

    return SpellChecker(
        user_words=[*read_words(user_words, encoding), *ignore],
        rules=read_rules(rules, encoding),
        chinese=chinese,
        english=english,
        thorough=thorough,
    )


def _build_batch_function(
    load_checker: Callable[[], SpellChecker], check_options: dict[str, Any]
) -> Processor:
    """Load the checker, possibly in a worker process, and bind `check_options` to it."""
    return partial(load_checker().check_many, **check_options)
