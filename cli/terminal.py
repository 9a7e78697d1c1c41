"""Standard input, progress bars and messages. Only results go to standard output."""

import sys
from collections.abc import Iterable, Iterator

from newsbayes.errors import InputError, replace_control_characters


def print_messages(*lines: str) -> None:
    """Print `lines` to standard error, without control characters."""
    for line in lines:
        print(replace_control_characters(line), file=sys.stderr)


def track_progress[T](items: Iterable[T], description: str) -> Iterator[T]:
    """Yield `items`, and show a progress bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), "{task.completed:,.0f}", TimeElapsedColumn())
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        yield from bar.track(items, description=description)


def read_text_argument(text: str | None, encoding: str | None) -> str:
    """Return `text`, or all of standard input if it is None."""
    from newsbayes.io.sources import read_lines

    if text is not None:
        return text
    if sys.stdin.isatty():
        raise InputError("Give a TEXT, a file with --input, or text on standard input.")
    return "".join(read_lines("-", encoding))
