"""The options that `classify`, `keywords`, `spellcheck` and `analyze` share."""

from collections.abc import Iterable
from pathlib import Path

from typer import Context

from newsbayes.cli.terminal import print_messages, read_text_argument, track_progress
from newsbayes.errors import InputError
from newsbayes.io.batches import ProcessorLoader, process_document, process_rows
from newsbayes.io.columns import Columns
from newsbayes.io.output import check_output
from newsbayes.io.rows import Corpus
from newsbayes.text.document import Document


def run_batch_command(
    load_processor: ProcessorLoader, context: Context, inputs: Iterable[Path | str | None] = ()
) -> None:
    """Process the TEXT or the --input in `context`.

    `inputs` are the command's other files and models, which --output must not overwrite.
    """
    arguments = context.params
    file, output = (arguments[name] and Path(arguments[name]) for name in ("file", "output"))
    text, encoding = arguments["text"], arguments["encoding"]
    if file and text is not None:
        raise InputError("Give a TEXT or --input, not both.")
    check_output(output, "rows", [file or ("-" if text is None else None), *inputs])
    if not file:
        processor = load_processor()
        if text and text.endswith((".txt", ".csv", ".jsonl", ".xlsx")):
            print_messages("The argument was read as a text. To read a file, give --input.")
        document = Document(read_text_argument(text, encoding), arguments.get("title"))
        process_document(processor, document, output)
        return
    columns = Columns(arguments["text_column"], arguments.get("title_column"))
    corpus = Corpus([file], columns, encoding)
    rows = track_progress(corpus.read_rows(file, keep_all=True), "Rows")
    process_rows(load_processor, rows, file, output, arguments["jobs"])
    print_messages(*corpus.skipped.format_summary())
