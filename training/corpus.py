"""Labeled examples and seed words, from users' files."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from newsbayes.io.label_names import make_label_key
from newsbayes.io.labeled_rows import read_labeled_rows
from newsbayes.io.labels import LabelSyntax
from newsbayes.io.rows import Corpus
from newsbayes.io.sources import read_lines
from newsbayes.io.word_lists import check_label, parse_seeds


class Example(NamedTuple):
    """A labeled text.

    Attributes:
        text: The text, with its title, if any, as the first line.
        label: One class name, or a tuple of them for a multi-label example.
        location: The location of its row, such as `data.csv:12`.
    """

    text: str
    label: str | tuple[str, ...]
    location: str = ""


def read_examples(
    corpus: Corpus,
    classes: Iterable[str] | None = None,
    multi_label: bool = False,
    single_label: bool = False,
    model: str = "",
    label_separator: str | None = None,
) -> Iterator[Example]:
    """Yield the examples of `corpus`, and count the other rows in `corpus.skipped`.

    Args:
        corpus: The files to read.
        classes: The only labels to keep, in their canonical spelling. None keeps all.
        multi_label: Split each label cell at its file's separator.
        single_label: Read each label cell as one class name.
        model: The model whose corrections are read from a feedback file.
        label_separator: The characters that separate labels, instead of detecting them.
    """
    labels_by_name: dict[str, str | None] = {label: label for label in classes or ()}
    labels_by_key = {make_label_key(label): label for label in labels_by_name}
    syntax = LabelSyntax(multi_label, single_label, label_separator, frozenset(labels_by_key))
    for row, parsed in read_labeled_rows(corpus, syntax, model):
        is_single = isinstance(parsed, str) and not multi_label
        names = [name for name in ([parsed] if isinstance(parsed, str) else parsed) if name]
        labels = []
        for name in names:
            if name not in labels_by_name:
                check_label(name, row.location)
                key = make_label_key(name)
                if classes is None:
                    labels_by_key.setdefault(key, normalize("NFC", name))
                labels_by_name[name] = labels_by_key.get(key)
            if class_name := labels_by_name[name]:
                labels.append(class_name)
            else:
                corpus.skipped.add(f"{name[:30]!r} is not a class of the model", row.location)
        if labels or parsed == ():
            label = labels[0] if is_single else tuple(dict.fromkeys(labels))
            yield Example(row.document.joined, label, row.location)
        elif not names:
            corpus.skipped.add("no label", row.location)


def read_seeds(path: Path, encoding: str | None = None) -> dict[str, list[str]]:
    """Return the seed words by class, from a file of lines such as `体育: 比赛 球队 冠军`."""
    return parse_seeds(read_lines(path, encoding), str(path))
