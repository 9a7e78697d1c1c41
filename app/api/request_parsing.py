"""Parses and validates a request body: JSON, or plain text with options in the query."""

import json
import re
from codecs import BOM_UTF8, lookup
from contextlib import suppress
from email.message import Message
from functools import lru_cache
from typing import Any, NamedTuple, get_origin
from urllib.parse import parse_qs

import orjson
from pydantic import ValidationError

from newsbayes.api.errors import ApiError, convert_validation_errors
from newsbayes.api.schemas import AnalyzeRequest, FeedbackRequest, RequestBody, SpellingOptions
from newsbayes.api.settings import Settings
from newsbayes.errors import InputError
from newsbayes.io.sources import decode_text

# Python has codecs that are not charsets, such as punycode, which takes quadratic time.
_MULTIBYTE_CHARSET = re.compile(r"utf-(16|32)|gb|big5|cp9|euc|shift")
_SUPPORTED_CHARSET = re.compile(rf"{_MULTIBYTE_CHARSET.pattern}|utf-8|cp[0-9]|iso8859|ascii")
_MAX_CONTENT_TYPE_BYTES = 200
_FIRST_JSON_KEY = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"([^"]*+)"\s*+:')
_CHINESE_CHARACTER = re.compile("[\u4e00-\u9fff]")
_MAX_UNCHECKED_JSON_BYTES = 400_000  # safe to parse, however many values it holds
_ITEM_OVERHEAD_CHARACTERS = 100  # the fixed cost of an item, expressed in characters


class RawRequest(NamedTuple):
    """The parts of an HTTP request that determine its validated body."""

    body: bytes
    content_type: bytes
    query: bytes


def accepts_plain_text(schema: type[RequestBody]) -> bool:
    """Return whether a request with this `schema` may be sent as text/plain."""
    # A feedback label is user data, and proxies often log the query string.
    return "text" in schema.model_fields and schema is not FeedbackRequest


def parse_body(schema: type[RequestBody], request: RawRequest, settings: Settings) -> RequestBody:
    """Validate `request` against `schema`, or raise an ApiError.

    Every media type but text/plain is parsed as JSON, because `curl -d` labels JSON as a form.
    """
    is_plain_text, charset = _parse_content_type(request.content_type)
    try:
        if is_plain_text and accepts_plain_text(schema):
            fields = {"text": _decode_body(request.body, charset)}
            if _is_json_request(fields["text"], schema, settings):  # fetch() sends this by default
                raise ApiError("json_as_text")
        else:
            content = request.body
            if charset != "utf-8":
                content = _decode_body(content, charset).encode()
            if len(content) > _MAX_UNCHECKED_JSON_BYTES:
                _check_value_count(content, settings.max_batch_items)
            body = _validate_json(schema, content.removeprefix(BOM_UTF8))
            if not request.query:
                return body
            fields = {name: getattr(body, name) for name in body.model_fields_set}
        return schema.model_validate(_parse_query(schema, request.query) | fields, strict=False)
    except ValidationError as error:
        details = error.errors(include_input=False, include_url=False)
        raise convert_validation_errors(details) from None


def check_limits(body: RequestBody, settings: Settings) -> int:
    """Enforce the limits in `settings`, and return the size of the work in characters."""
    fields = vars(body)
    items = fields.get("items", ())
    if len(items) > settings.max_batch_items:
        raise ApiError("too_many_items", limit=settings.max_batch_items)
    character_count, limit = 0, settings.max_text_characters
    for index, (text, title) in enumerate(body.get_documents()):
        if (length := max(len(text), len(title or ""))) <= limit:
            character_count += len(text) + len(title or "")
        elif not isinstance(body, AnalyzeRequest):  # which reports the error on that item
            subject = f"items.{index}" if items else "The text"
            raise ApiError("text_too_long", subject=subject, length=length, limit=limit)
    if character_count > (limit := settings.max_spellcheck_characters) and (
        fields.get("spellcheck") or isinstance(body, SpellingOptions)
    ):
        subject = "All that this request has spellchecked"
        raise ApiError("text_too_long", subject=subject, length=character_count, limit=limit)
    if fields.get("thorough") and not settings.thorough:
        raise ApiError("thorough_off")
    return character_count + _ITEM_OVERHEAD_CHARACTERS * len(items)


def _validate_json(schema: type[RequestBody], content: bytes) -> RequestBody:
    # orjson parses Chinese text in half the time, but would read an item's long id as a float.
    if schema is not AnalyzeRequest:
        with suppress(
            orjson.JSONDecodeError, ValidationError
        ):  # Pydantic's messages name JSON types
            return schema.model_validate(orjson.loads(content))
    try:
        return schema.model_validate_json(content)
    except ValidationError as error:
        if schema is not AnalyzeRequest or error.errors()[0]["type"] != "json_invalid":
            raise
        # Pydantic's parser rejects a whole document for one unpaired surrogate. The standard
        # library's parser keeps it, so that only the item that contains it gets an error.
        try:
            fields = json.loads(content.decode())
        except ValueError, RecursionError:
            raise error from None
    return schema.model_validate(fields)


def _is_json_request(text: str, schema: type[RequestBody], settings: Settings) -> bool:
    """Return whether `text` is a JSON object or list of objects, or starts like a request."""
    if not (match := _FIRST_JSON_KEY.match(text)):
        return False
    if match[1] in schema.model_fields or match[1] == "model":
        return True
    if len(text) <= settings.max_text_characters:  # a longer text is refused anyway
        with suppress(ValueError, RecursionError):
            return bool(json.loads(text, strict=False))
    return False


def _check_value_count(content: bytes, max_items: int) -> None:
    """Limit the JSON outside strings, since a small value takes 100 times its size once parsed."""
    max_bytes = 100 * max_items + 20_000
    parts = content.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"', 2 * max_bytes)
    if len(b"".join(parts[::2]).translate(None, b" \t\r\n")) > max_bytes:
        raise ApiError("too_many_items", limit=max_items)


@lru_cache(maxsize=64)
def _parse_content_type(content_type: bytes) -> tuple[bool, str]:
    """Return whether the media type is text/plain, and the codec of its charset."""
    header, charset = Message(), ""
    header["content-type"] = content_type.decode("latin-1")
    if len(content_type) <= _MAX_CONTENT_TYPE_BYTES:
        with suppress(LookupError, ValueError, TypeError):
            charset = lookup(header.get_content_charset("utf-8")).name
    if not _SUPPORTED_CHARSET.match(charset):
        raise ApiError("unsupported_charset")
    is_plain_text = content_type.lower().startswith(b"text/plain")
    return is_plain_text, "gb18030" if charset.startswith("gb") else charset  # as browsers do


def _decode_body(body: bytes, charset: str) -> str:
    """Decode `body` in `charset`, unless it is evidently UTF-8.

    Some clients label every body with their platform's charset. UTF-8 bypasses `decode_text`,
    whose detection takes 0.8 ms for an article, three times as long as classifying it.
    """
    with suppress(UnicodeError):
        text = body.decode("utf-8-sig")
        # A short GBK text can be valid UTF-8 by coincidence, but is then never Chinese.
        if not _MULTIBYTE_CHARSET.match(charset) or _CHINESE_CHARACTER.search(text):
            return text
    try:
        return decode_text(body, charset)
    except InputError:
        raise ApiError("invalid_encoding", subject="body", charset=charset) from None


def _parse_query(schema: type[RequestBody], query: bytes) -> dict[str, Any]:
    """Return the options in `query`. Of a repeated scalar option, the last value counts."""
    try:
        options = parse_qs(query.decode(), keep_blank_values=True, errors="strict")
    except UnicodeError:
        raise ApiError("invalid_encoding", subject="query", charset="utf-8") from None
    fields = schema.model_fields.items()
    list_names = {name for name, field in fields if get_origin(field.annotation) is list}
    return {name: values if name in list_names else values[-1] for name, values in options.items()}
