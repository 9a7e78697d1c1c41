"""The commands that process a corpus as a whole."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from newsbayes.cli import options
from newsbayes.cli.terminal import print_messages, read_text_argument, track_progress
from newsbayes.errors import InputError

if TYPE_CHECKING:
    from newsbayes import Document


def wordcloud(
    text: options.Text = None,
    title: options.Title = None,
    files: Annotated[
        list[Path] | None, Option("--input", "-i", exists=True, metavar="FILE", help="A corpus.")
    ] = None,
    output: Annotated[Path, Option("--output", "-o", metavar="PNG")] = Path("wordcloud.png"),
    width: int = 800,
    height: int = 500,
    dark: Annotated[bool, Option("--dark", help="Light words on a dark background.")] = False,
    model: options.KeywordsModel = None,
    user_words: options.UserWords = None,
    stop_words: options.StopWords = None,
    text_column: options.TextColumn = None,
    title_column: options.TitleColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Draw the keywords of a text, or of a whole corpus, as a PNG."""
    from newsbayes import Document, draw_cloud
    from newsbayes.io.output import check_output, write_atomically
    from newsbayes.processors import load_extractor, read_word_lists

    if files and text is not None:
        raise InputError("Give a TEXT or --input, not both.")
    if output.suffix.lower() not in {".png", ""}:
        raise InputError(f"--output must be a PNG file. Name it {output.with_suffix('.png')}.")
    check_output(output, "picture", [*(files or [Path("-")]), model, user_words, stop_words])
    documents = (
        _read_documents(files, text_column, title_column, encoding)
        if files
        else [Document(read_text_argument(text, encoding), title)]
    )
    word_lists = read_word_lists(user_words, stop_words, encoding)
    weights = load_extractor(model, word_lists).weigh_corpus(documents)
    with write_atomically(output) as file:
        file.write(draw_cloud(weights, width=width, height=height, dark=dark))
    print_messages(f"Saved {output}")


def stopwords(
    data: options.Data,
    min_share: Annotated[
        float, Option(min=0, max=1, help="The minimum share of texts that contain a word.")
    ] = 0.1,
    text_column: options.TextColumn = None,
    title_column: options.TitleColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Propose stop words: those in many of your texts, most frequent first, for --stop-words."""
    from newsbayes.training.fitting.keyword_frequencies import propose_stop_words

    documents = _read_documents(data, text_column, title_column, encoding)
    words = propose_stop_words(documents, min_share=min_share)
    print(*words, sep="\n", end="\n" if words else "")
    print_messages(
        f"{len(words):,} words occur in at least {min_share:.0%} of the texts, and in two or more."
    )


def frequencies(
    data: options.Data,
    output: options.OutputDirectory,
    text_column: options.TextColumn = None,
    title_column: options.TitleColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Make a keywords model whose document frequencies are those of your own texts."""
    from newsbayes.io.output import check_output
    from newsbayes.training.fitting.keyword_frequencies import save_frequencies

    check_output(output, "keywords", data)
    count = save_frequencies(_read_documents(data, text_column, title_column, encoding), output)
    print_messages(
        f"Counted {count:,} texts. Serve it with: newsbayes serve --keywords-model {output}"
    )


def _read_documents(
    paths: list[Path], text_column: str | None, title_column: str | None, encoding: str | None
) -> Iterator[Document]:
    """Yield the documents with a progress bar, then print what was skipped."""
    from newsbayes.io.columns import Columns
    from newsbayes.io.rows import Corpus

    corpus = Corpus(paths, Columns(text_column, title_column), encoding)
    yield from track_progress(corpus.iter_documents(), "Texts")
    print_messages(*corpus.skipped.format_summary())
