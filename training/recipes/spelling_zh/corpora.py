"""Reading the training data: published texts, and texts with annotated errors."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from newsbayes.text.normalization import align_text, normalize_text
from newsbayes.training.recipes import data

_SENTENCE = re.compile("[^。!?\n]+[。!?]*[”」]?")
# The copy-edited data sets. One text in this many is held out.
_HOLDOUT_INTERVALS = {
    **{"chinanews": 12, "rmrb": 40, "xinwenlianbo": 50, "readhub": 50, "rss2026": 25},
    **{"daily60s": 25, "zaobao": 40, "people-titles": 10, "headlines": 80},
}
# Published texts that false alarms are counted on.
MEASURED = ("news/chinanews", "news/qq2018", "news/cctv2023-titles", "news/cna-traditional")


class Edit(NamedTuple):
    """The replacement for the span `start:end` of a text."""

    start: int
    end: int
    replacement: str


class AnnotatedText(NamedTuple):
    """A normalized text from the data set `source`, and the edits that correct it."""

    source: str
    original: str
    edits: tuple[Edit, ...] = ()

    @property
    def corrected(self) -> str:
        text = self.original
        for start, end, replacement in reversed(self.edits):
            text = text[:start] + replacement + text[end:]
        return text


class PublishedCorpus(NamedTuple):
    """Distinct sentences, one per line: from copy-edited sources in `edited`, else in `other`."""

    edited: str
    other: str
    held_out: list[str]  # whole texts, so that their names are unseen, like those in users' texts


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text` that have at least two characters."""
    return [sentence for match in _SENTENCE.findall(text) if len(sentence := match.strip()) > 1]


def read_published(directory: Path, own_texts: Iterable[str]) -> PublishedCorpus:
    """Read the corpora in `directory` without evaluation sentences, and add `own_texts`."""
    edited: dict[str, None] = {}
    other: dict[str, None] = {}
    held_out = []
    for source, text in _iter_published_texts(directory):
        normalized = normalize_text(text)
        if (
            source in _HOLDOUT_INTERVALS
            and zlib.crc32(text.encode()) % _HOLDOUT_INTERVALS[source] == 0
        ):
            held_out.append(normalized)
        else:
            (edited if source in _HOLDOUT_INTERVALS else other).update(
                dict.fromkeys(split_sentences(normalized))
            )
    # Publishers reprint each other, so held-out and measured sentences turn up in other sets.
    for text in (*held_out, *map(normalize_text, _iter_evaluation_texts(directory))):
        for sentence in split_sentences(text):
            edited.pop(sentence, None)
            other.pop(sentence, None)
    for text in own_texts:
        edited.update(dict.fromkeys(split_sentences(normalize_text(text))))
    rest = (sentence for sentence in other if sentence not in edited)
    return PublishedCorpus("\n".join(edited), "\n".join(rest), held_out)


def read_examples(directory: Path) -> list[AnnotatedText]:
    """Read the `train` part of every spelling data set in `directory`."""
    sets = data.read_datasets(directory / "spell-zh", "train")
    return [_parse_example(source, row) for source, rows in sets.items() for row in rows]


def _parse_example(source: str, row: data.Row) -> AnnotatedText:
    aligned = align_text(row["source"])
    if "edits" not in row:
        return AnnotatedText(
            source, aligned.text, _compute_edits(aligned.text, normalize_text(row["target"]))
        )
    starts = aligned.starts.tolist()
    edits = (
        Edit(bisect_left(starts, start), bisect_left(starts, end), normalize_text(replacement))
        for start, end, replacement, _ in sorted(row["edits"])
    )
    return AnnotatedText(source, aligned.text, tuple(edits))


def _compute_edits(original: str, corrected: str) -> tuple[Edit, ...]:
    """Return the edits that turn `original` into `corrected`."""
    if len(original) == len(corrected):
        marks = "".join(" x"[a != b] for a, b in zip(original, corrected, strict=True))
        spans = (run.span() for run in re.finditer("x+", marks))
        return tuple(Edit(start, end, corrected[start:end]) for start, end in spans)
    opcodes = SequenceMatcher(None, original, corrected, autojunk=False).get_opcodes()
    return tuple(
        Edit(a, b, corrected[c:d]) for operation, a, b, c, d in opcodes if operation != "equal"
    )


def _iter_published_texts(directory: Path) -> Iterator[tuple[str, str]]:
    sets = data.read_datasets(directory / "news", "train") | data.read_recent_text(directory)
    sets.pop("sohu2012", None)  # it has lost its digits and punctuation
    for source, rows in sets.items():
        yield from ((source, data.to_document(row).joined) for row in rows)
    # Letters and messages bring the everyday language that news lacks.
    for source, rows in data.read_datasets(directory / "spam", "train").items():
        if source.startswith("zh"):
            yield from (("messages", row["text"]) for row in rows if row["label"] == "ham")


def _iter_evaluation_texts(directory: Path) -> Iterator[str]:
    for rows in data.read_datasets(directory / "spell-zh", "dev").values():
        yield from (row[side] for row in rows for side in ("source", "target") if side in row)
    for name in MEASURED:
        rows = data.read_rows(directory / name / "dev.jsonl.gz")
        yield from (data.to_document(row).joined for row in rows)
