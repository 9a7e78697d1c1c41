"""`newsbayes spellcheck ARTICLE`: validating the output path, and printing the findings."""

from collections.abc import Iterable
from pathlib import Path

import typer

from newsbayes.errors import InputError, replace_control_characters
from newsbayes.io.documents.suffixes import HTML_SUFFIXES, WORD_SUFFIX
from newsbayes.io.output import check_output, get_suffix, write_atomically, write_rows
from newsbayes.spelling.proofreading import LocatedCorrection, ProofreadingResult

_ROW_SUFFIXES = (".xlsx", ".csv", ".jsonl", ".ndjson")


def check_article_output(
    path: Path, output: Path | None, other_inputs: Iterable[Path | str | None]
) -> None:
    """Raise an InputError unless the results for the article at `path` can go to `output`."""
    suffix, output_suffix = path.suffix.lower(), get_suffix(output)
    writes_rows = output_suffix in _ROW_SUFFIXES
    check_output(output, "rows" if writes_rows else "article", [path, *other_inputs])
    changes_type = (suffix == WORD_SUFFIX) != (output_suffix == WORD_SUFFIX) or (
        output_suffix in HTML_SUFFIXES and suffix not in HTML_SUFFIXES
    )
    if output and not writes_rows and changes_type:
        raise InputError(f"The corrected {path.name} keeps its type. Name a {path.suffix} file.")


def report_result(result: ProofreadingResult, output: Path | None) -> None:
    """Write the findings or the corrected article to `output`, and print the findings."""
    corrections = result.title_corrections + result.corrections
    writes_rows = get_suffix(output) in _ROW_SUFFIXES
    if output and writes_rows:
        write_rows((located.to_row() for located in corrections), output)
    elif output:
        content = result.build_corrected_file()
        with write_atomically(output) as file:
            file.write(content)
    for located in corrections:
        typer.echo(_format_correction(located))
    typer.echo(_format_summary(corrections, output, writes_rows))


def _format_correction(located: LocatedCorrection) -> str:
    location, before, original, replacement, after, correction = located
    action, color = ("fix", "green") if correction.applied else ("query", "yellow")
    change = typer.style(f"[{original}→{replacement}]", color, bold=True)
    probability = correction.suggestions[0].probability
    reason = "house rule" if correction.kind == "rule" else f"{probability:.0%}"
    return f"{location}: {action:5} {before}{change}{after}  ({reason})"


def _format_summary(
    corrections: list[LocatedCorrection], output: Path | None, writes_rows: bool
) -> str:
    fix_count = sum(located.correction.applied for located in corrections)
    query_count = len(corrections) - fix_count
    counts = f"{fix_count} to fix, {query_count} to query." if corrections else "No mistakes found."
    if output:
        return replace_control_characters(
            f"{counts} Wrote the {'findings' if writes_rows else 'article'} to {output}."
        )
    return f"{counts} To write the corrected article, give -o FILE." if fix_count else counts
