"""Reading JSON Lines and JSON arrays as streams of records, Label Studio's tasks included."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

from newsbayes.errors import InputError
from newsbayes.io.columns import Record, format_cell
from newsbayes.io.sources import MAX_LINE_LENGTH, Source

_MAX_DEPTH = 50
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # pandas writes an empty cell as NaN
_NON_SPACE = re.compile(r"[^\s\ufeff]")


def read_json_lines(source: Source) -> Iterator[Record]:
    """Yield a record for each line, or for each item of a line that is an array."""
    for number, line in enumerate(map(str.strip, source.iter_lines()), 1):
        if not line:
            continue
        location = f"{source.name}:{number}"
        try:
            value = _DECODER.decode(line.removesuffix(","))
        except RecursionError:
            raise _make_depth_error(location) from None
        except ValueError:
            value = None
        if value and type(value) is list:
            for item_number, item in enumerate(value, 1):
                yield _build_record(f"{location}, item {item_number}", item)
        else:
            yield _build_record(location, value)


def read_json_array(source: Source) -> Iterator[Record]:
    """Yield a record for each item of an array, holding only one item in memory."""
    stream = _JsonStream(source.iter_text())
    stream.read_character()  # the opening bracket
    for number in count(1):
        location = f"{source.name}, item {number}"
        try:
            value = stream.read_value()
        except RecursionError:
            raise _make_depth_error(location) from None
        except ValueError as error:
            cause = getattr(error, "msg", error)
            raise InputError(f"{location} is not valid JSON: {cause}.") from None
        yield _build_record(location, value)
        if (delimiter := stream.read_character()) == "]" and not stream.read_character():
            return
        if delimiter != ",":
            raise InputError(f"{location} is not valid JSON: expected a comma or a final ].")


class _JsonStream:
    """A cursor over chunks of JSON text."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks, self._buffer, self._offset = chunks, "", 0

    def read_character(self) -> str:
        """Consume the next character that is not whitespace. Return "" at the end."""
        self._skip_whitespace()
        self._offset += 1
        return self._buffer[self._offset - 1 : self._offset]

    def read_value(self) -> Any:
        """Consume one value, reading more text for as long as it is incomplete."""
        self._skip_whitespace()
        while True:
            try:
                value, self._offset = _DECODER.raw_decode(self._buffer, self._offset)
            except json.JSONDecodeError as error:
                if len(self._buffer) - self._offset > MAX_LINE_LENGTH:
                    error.msg += f", or it is over {MAX_LINE_LENGTH:,} characters"
                    raise
                if not self._extend_buffer():
                    raise
            else:
                return value

    def _skip_whitespace(self) -> None:
        while not (match := _NON_SPACE.search(self._buffer, self._offset)):
            self._offset = len(self._buffer)
            if not self._extend_buffer():
                return
        self._offset = match.start()

    def _extend_buffer(self) -> bool:
        """Double the unread text, so that retries take linear time. Return False at the end."""
        parts, added_length = [self._buffer[self._offset :]], 0
        for chunk in self._chunks:
            parts.append(chunk)
            if (added_length := added_length + len(chunk)) > len(parts[0]):
                break
        self._buffer, self._offset = "".join(parts), 0
        return added_length > 0


def _build_record(location: str, value: Any) -> Record:
    if _exceeds_depth(value, _MAX_DEPTH):
        raise _make_depth_error(location)
    if type(value) is not dict:
        return Record(location, {}, "not one whole JSON object")
    if type(value.get("data")) is dict and type(value.get("annotations")) is list:
        labels = _collect_choices(value["annotations"])
        fields = {name: cell for name, cell in value.items() if name != "data"}
        return Record(location, fields | value["data"] | labels, label_columns=list(labels))
    return Record(location, value)


def _collect_choices(annotations: list[Any]) -> dict[str, list[str] | None]:
    """Return a Label Studio task's labels by control tag, or None where annotations disagree."""
    submitted = [item for item in _select_objects(annotations) if not item.get("was_cancelled")]
    votes = defaultdict[str, list[list[str]]](list)
    for annotation in [item for item in submitted if item.get("ground_truth")] or submitted:
        for result in _select_objects(annotation.get("result")):
            if (labels := parse_choices(result.get("value"))) is not None:
                votes[format_cell(result.get("from_name", "label"))].append(labels)
    return {
        control: first if all(set(first) == set(other) for other in others) else None
        for control, (first, *others) in votes.items()
    }


def parse_choices(value: Any) -> list[str] | None:
    """Return the labels in the value of a Label Studio Choices or Taxonomy tag, or else None."""
    if type(value) is not dict or "start" in value:  # a span's labels are not the text's
        return None
    if type(choices := value.get("choices", value.get("taxonomy"))) is not list:
        return None
    paths = (choice if type(choice) is list else [choice] for choice in choices)
    return ["/".join(map(format_cell, path)) for path in paths]


def _select_objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if type(item) is dict] if type(items) is list else []


def _exceeds_depth(value: Any, max_depth: int) -> bool:
    for child in value.values() if type(value) is dict else value if type(value) is list else ():
        if not max_depth or (type(child) is not str and _exceeds_depth(child, max_depth - 1)):
            return True
    return False


def _make_depth_error(location: str) -> InputError:
    return InputError(f"{location} is nested over {_MAX_DEPTH} levels deep. Flatten it.")
