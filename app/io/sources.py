"""Decoding files and pipes, gzipped or not, into text."""

import codecs
import gzip
import io
import os
import select
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from newsbayes.errors import InputError
from newsbayes.io.word_lists import parse_words

MAX_LINE_LENGTH = 8_000_000  # the longest text fits, even as JSON escapes
OFFICE_SIGNATURES = b"PK\3\4", b"\xd0\xcf\x11\xe0"  # of .xlsx and .docx, and of .xls and .doc
_SAMPLE_BYTES = 1 << 20
_CHUNK_BYTES = 1 << 16
_PIPE_TIMEOUT_SECONDS = 0.3
_HEAD_LINE_COUNT = 200
_UNICODE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_SUPPORTED_ENCODINGS = (*_UNICODE_ENCODINGS, "gb18030", "big5hkscs")
_REMEDY = (
    "Only UTF-8, UTF-16, GB18030 and Big5 are detected. "
    "Save the file as UTF-8, or name its encoding with --encoding."
)


def detect_encoding(data: bytes, encoding: str | None = None, name: str = "The input") -> str:
    """Return the codec for `data`, which may be a prefix of the file called `name`.

    `encoding` overrides detection, unless `data` has a byte-order mark or is Chinese in UTF-8:
    one `--encoding` applies to all the files of a command, and some of them may be UTF-8.
    """
    if _is_ascii_text(data) and not data.startswith(OFFICE_SIGNATURES):
        return encoding or "utf-8"  # every candidate decodes it, so there is nothing to detect
    import chardet

    if data.startswith(OFFICE_SIGNATURES):
        raise InputError(f"{name} is not text, but an Office file. Save it as CSV or plain text.")
    # cp1252 is a candidate so that Western text is rejected instead of being decoded as Big5.
    result = chardet.detect(
        data,
        include_encodings=(*_SUPPORTED_ENCODINGS, "cp1252"),
        max_bytes=len(data) + 1,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    detected = result["encoding"] or "utf-8"  # None means that `data` has control characters
    is_chinese_utf8 = (detected, result["language"]) == ("utf-8", "zh") and result[
        "confidence"
    ] > 0.5
    if encoding and not (is_chinese_utf8 or detected in ("utf-8-sig", "utf-16")):
        return encoding
    if detected not in _SUPPORTED_ENCODINGS or (not result["encoding"] and b"\0" in data):
        raise InputError(f"{name} is not text in a known encoding. {_REMEDY}")
    return detected.removesuffix("-sig")


def decode_text(data: bytes, encoding: str | None = None) -> str:
    """Decode `data`, without its byte-order mark. See `detect_encoding` for `encoding`.

    Raises:
        InputError: If `data` is not valid text in the detected or named encoding.
    """
    encoding = detect_encoding(data, encoding)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"The input is not {encoding} text. {_REMEDY}") from None


class Source:
    """A file or a pipe whose first bytes, `start`, can be inspected before it is read."""

    def __init__(self, name: str, file: Any, encoding: str | None) -> None:
        self.name, self._file, self._named_encoding = name, file, encoding
        self._encoding: str | None = None
        self.start = self._extend_sample(b"")

    @property
    def encoding(self) -> str:
        """The codec of the bytes read so far. It is final once a non-ASCII byte has been read."""
        self._detect_encoding(self.start)
        return self._encoding or self._named_encoding or "utf-8"

    def peek_lines(self) -> list[str]:
        """Return the first lines without consuming them. The last one may be truncated."""
        text = self.start.decode(self.encoding, "ignore").removeprefix("\ufeff")
        return io.StringIO(text, newline="").readlines()[:_HEAD_LINE_COUNT]

    def iter_bytes(self) -> Iterator[bytes]:
        """Yield the undecoded content in chunks, each as soon as it is available."""
        return chain([self.start], iter(lambda: self._file.read1(_CHUNK_BYTES), b""))

    def iter_text(self) -> Iterator[str]:
        """Yield the decoded content in chunks. An invalid byte is an error that names its line."""
        line_number = 1
        try:
            for text in self._iter_decoded():
                line_number += text.count("\n")
                if "\r" in text:  # searching is much faster than counting
                    line_number += text.count("\r") - text.count("\r\n")
                yield text
        except UnicodeDecodeError:
            raise InputError(
                f"{self.name}:{line_number} is not {self.encoding} text. {_REMEDY}"
            ) from None

    def iter_lines(self) -> Iterator[str]:
        """Yield the lines with their line ends. A line over `MAX_LINE_LENGTH` is an error."""
        line_number, parts, length = 1, list[str](), 0
        for text in self.iter_text():
            for part in io.StringIO(text, newline="" if "\r" in text else "\n"):  # LF is faster
                if (length := length + len(part)) > MAX_LINE_LENGTH:
                    raise InputError(
                        f"{self.name}:{line_number} is over {MAX_LINE_LENGTH:,} characters. "
                        "Split it."
                    )
                parts.append(part)
                if part[-1] in "\r\n":
                    # Concatenated files have a byte-order mark each.
                    yield "".join(parts).removeprefix("\ufeff")
                    line_number, parts, length = line_number + 1, [], 0
        if parts:
            yield "".join(parts).removeprefix("\ufeff")

    def _iter_decoded(self) -> Iterator[str]:
        """Yield decoded chunks that never split a CR LF pair, up to the first invalid byte."""
        decoder, newlines = None, io.IncrementalNewlineDecoder(None, translate=False)
        try:
            for chunk in self.iter_bytes():
                if not (self._encoding or chunk is self.start or _is_ascii_text(chunk)):
                    chunk = self._extend_sample(chunk)
                self._detect_encoding(chunk)
                if self._encoding and not decoder:
                    decoder = codecs.getincrementaldecoder(self._encoding)()
                yield newlines.decode(decoder.decode(chunk) if decoder else chunk.decode("ascii"))
        except UnicodeDecodeError as error:
            yield newlines.decode(error.object[: error.start].decode(self.encoding, "ignore"), True)
            raise
        yield newlines.decode(decoder.decode(b"", True) if decoder else "", True)

    def _detect_encoding(self, sample: bytes) -> None:
        """Fix the encoding at the first `sample` that is not plain ASCII."""
        if not self._encoding and (self._named_encoding or not _is_ascii_text(sample)):
            self._encoding = detect_encoding(sample, self._named_encoding, self.name)

    def _extend_sample(self, sample: bytes) -> bytes:
        """Read on to `_SAMPLE_BYTES`, or until a pipe's writer pauses after a line."""
        chunks, size = [sample], len(sample)
        while size < _SAMPLE_BYTES and not (b"\n" in chunks[-1] and self._is_writer_idle()):
            if not (chunk := self._file.read1(_SAMPLE_BYTES)):
                break
            chunks.append(chunk)
            size += len(chunk)
        return b"".join(chunks)

    def _is_writer_idle(self) -> bool:
        if os.name != "posix":
            return False
        return not select.select([self._file], [], [], _PIPE_TIMEOUT_SECONDS)[0]


def _is_ascii_text(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data  # UTF-16 has NUL bytes


@contextmanager
def open_source(path: str | os.PathLike[str], encoding: str | None) -> Iterator[Source]:
    """Open `path`, or standard input for `-`, and convert read errors to `InputError`."""
    name = "standard input" if (is_stdin := str(path) == "-") else str(path)
    try:
        with open(0 if is_stdin else path, "rb", closefd=not is_stdin) as file:
            stream = gzip.open(file) if file.peek(2)[:2] == b"\x1f\x8b" else file  # noqa: SIM115
            yield Source(name, stream, encoding)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is not a complete gzip file: {error}.") from None
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', error)}.") from None


def read_lines(path: str | os.PathLike[str], encoding: str | None = None) -> Iterator[str]:
    """Stream a file's lines, with their line ends."""
    with open_source(path, encoding) as source:
        yield from source.iter_lines()


def read_words(path: str | os.PathLike[str] | None, encoding: str | None = None) -> tuple[str, ...]:
    """Return the entries of a word list or a jieba dictionary. A `path` of None gives none."""
    return parse_words(read_lines(path, encoding), str(path)) if path else ()
