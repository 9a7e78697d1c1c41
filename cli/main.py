"""The `newsbayes` command."""

import errno
import io
import os
import signal
import sys
import warnings
from typing import Annotated

import typer

from newsbayes.cli import compiling, corpora, labeling, serving, spelling, texts, training
from newsbayes.errors import NewsbayesError, replace_control_characters

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich would double the time that --help takes
    pretty_exceptions_enable=False,
)
for command in (
    serving.serve,
    texts.classify,
    texts.keywords,
    spelling.spellcheck,
    texts.analyze,
    corpora.wordcloud,
    training.train,
    training.evaluate,
    labeling.label,
    corpora.stopwords,
    corpora.frequencies,
    compiling.compile,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def handle_global_options(version: Annotated[bool, typer.Option("--version")] = False) -> None:
    """Classification, keywords and spelling correction for Chinese news."""
    if version:
        from importlib import metadata

        print(metadata.version("newsbayes"))
        raise typer.Exit


def main() -> None:
    """Run the command, and report an expected error as one line."""
    # The matrices are small, and more threads would only take cores from the other processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # JSON is UTF-8
    warnings.filterwarnings("ignore", r"\d+ tasks ", module="joblib")  # after an early exit
    # Unwind, so that temporary files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except SystemExit as exit_request:
        if exit_request.code == 128 + signal.SIGINT:  # how Typer ends on Ctrl-C
            print("Interrupted.", file=sys.stderr)
        raise
    except Exception as error:
        if (message := _describe_error(error)) is None:
            raise
        sys.exit(replace_control_characters(f"Error: {message}"))


def _describe_error(error: Exception) -> str | None:
    """Return a message for the user, or None if `error` indicates a bug."""
    from concurrent.futures import BrokenExecutor

    if isinstance(error, BrokenExecutor):
        return "A worker process was killed, perhaps for lack of memory. Try fewer --jobs."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Try fewer --jobs, or less data."
    if isinstance(error, OSError) and (
        # NumPy reports a short write with no error number.
        error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or " requested and " in str(error)
    ):
        return (
            "There is no space left on the disk. Free some where the output goes "
            "and in the temporary directory, or name another one in TMPDIR."
        )
    return str(error) if isinstance(error, NewsbayesError | OSError) else None
