"""`newsbayes label`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from newsbayes.api.settings import Settings
from newsbayes.cli import options
from newsbayes.cli.terminal import print_messages, track_progress
from newsbayes.errors import InputError


def label(
    data: options.Data,
    output: options.OutputDirectory,
    seeds: Annotated[
        Path | None, Option(metavar="FILE", help="One class per line, as in 召回: 召回 缺陷")
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Stores the labels. [default: DIR.labels.jsonl]")
    ] = None,
    multi_label: Annotated[
        bool, Option("--multi-label", help="A text can have any number of classes.")
    ] = False,
    host: Annotated[str, Option(help="Address to listen on.")] = Settings.host,
    port: Annotated[int, Option(min=0, max=65535, help="Port to listen on.")] = 8001,
    api_key: Annotated[
        str | None, Option(envvar="NEWSBAYES_API_KEY", help="Require this key.")
    ] = None,
    text_column: options.TextColumn = None,
    title_column: options.TitleColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Label texts on a local page that trains a classifier as you go, and save it."""
    from newsbayes.io.columns import Columns
    from newsbayes.io.rows import Corpus
    from newsbayes.training.labeling.command import run_labeling

    if api_key is not None and not (api_key := api_key.strip()):
        raise InputError("--api-key is empty. Give a key, or leave the option out.")
    run_labeling(
        Corpus(data, Columns(text_column, title_column), encoding),
        output,
        Settings(host=host, port=port, api_key=api_key),
        seeds_path=seeds,
        labels_path=labels,
        multi_label=multi_label,
        progress=track_progress,
        log=print_messages,
    )
