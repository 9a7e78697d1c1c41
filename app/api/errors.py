"""The format of every error reply. reference.toml has the status and message of each code."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from starlette.responses import JSONResponse

REFERENCE = tomllib.loads(Path(__file__).with_name("reference.toml").read_text("utf-8"))
_MAX_REPORTED_ERRORS = 3
_MESSAGES_BY_ERROR_TYPE = {
    "extra_forbidden": "No such option; /docs lists them",
    "model_type": 'Should be an object, such as {"text": "..."}',
    "string_pattern_mismatch": "Should be one line, and not blank",
}


class ApiError(Exception):
    """An error reply. `details` fill the placeholders in the message template of `code`."""

    def __init__(self, code: str, **details: Any) -> None:
        super().__init__(code)
        self.code, self.details = code, details

    def format_message(self) -> str:
        """Return the message for the client."""
        return str(REFERENCE["errors"][self.code]["message"].format(**self.details))

    def to_json(self) -> dict[str, Any]:
        """Return the response body."""
        return {"error": {"code": self.code, "message": self.format_message()}}

    def to_response(self, headers: Mapping[str, str] | None = None) -> JSONResponse:
        """Return the HTTP response. `headers` replace those that reference.toml lists."""
        entry = REFERENCE["errors"][self.code]
        return JSONResponse(self.to_json(), entry["status"], headers or entry.get("headers"))


def convert_validation_errors(errors: Sequence[Mapping[str, Any]]) -> ApiError:
    """Convert Pydantic's `errors` to one that names the invalid fields, but not their values."""
    if errors[0]["type"] == "json_invalid":
        return ApiError("invalid_json", cause=errors[0]["msg"])
    sentences = []
    for error in errors[:_MAX_REPORTED_ERRORS]:
        location = ".".join(map(str, error["loc"]))[:80] or "body"
        if not error["loc"] and error["type"] == "model_type":
            return ApiError("invalid_request", cause="body: Should be an object, as /docs shows")
        default_message = error["msg"].removeprefix("Value error, ")
        sentences.append(
            f"{location}: {_MESSAGES_BY_ERROR_TYPE.get(error['type'], default_message)}"
        )
    return ApiError("invalid_request", cause=". ".join(sentences))
