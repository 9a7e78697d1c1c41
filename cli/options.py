"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option


def _parse_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError, UnicodeError:
        raise BadParameter(f"{name!r} is not a text encoding. Try utf-8 or gb18030.") from None
    return name


Text = Annotated[str | None, Argument(help="Read from standard input if omitted.")]
Title = Annotated[str | None, Option(help="The headline.")]
Data = Annotated[list[Path], Argument(exists=True, help="Files or directories of texts.")]
OutputDirectory = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="The model to write.")
]
Model = Annotated[str | None, Option(metavar="NAME_OR_DIR", help="[default: news]")]
KeywordsModel = Annotated[
    str | None, Option(metavar="DIR", help="A directory from `newsbayes frequencies`.")
]
SpellingModel = Annotated[str | None, Option(metavar="DIR", help="A rebuilt spelling model.")]
UserWords = Annotated[Path | None, Option(metavar="FILE", help="Your own terms, one per line.")]
StopWords = Annotated[Path | None, Option(metavar="FILE", help="More stop words, one per line.")]
TextColumn = Annotated[str | None, Option(metavar="NAME", help="If not text, content, 内容, 正文…")]
TitleColumn = Annotated[str | None, Option(metavar="NAME", help="If not title, 标题…")]
LabelColumn = Annotated[str | None, Option(metavar="NAME", help="If not label, category, 类别…")]
Encoding = Annotated[
    str | None,
    Option(metavar="NAME", parser=_parse_encoding, help="Of every input file. [default: detected]"),
]
Input = Annotated[
    Path | None,
    Option("--input", "-i", metavar="FILE", help="A text per row, or - for standard input."),
]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help=".xlsx, .csv, or else JSON Lines.")
]
MultiLabel = Annotated[
    bool | None,
    Option(
        "--multi-label/--single-label",
        help="Whether a cell such as 军事、体育 is several labels or the name of one class.",
    ),
]
LabelSeparator = Annotated[
    str | None,
    Option(metavar="CHARACTERS", help="Split label cells at these. Implies --multi-label."),
]
TopK = Annotated[int, Option(min=1, help="The maximum number of keywords.")]
Jobs = Annotated[int, Option(help="Processes; -1 for one per core.")]
