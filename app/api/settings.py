"""The service's settings. Each field is an option of `newsbayes serve` and a NEWSBAYES_* variable.

The declaration is a plain dataclass, because the command builds its options from it and importing
pydantic-settings would triple the time of `newsbayes --help`. `read_settings` derives the
pydantic-settings model from the same dataclass.
"""

# ruff: noqa: RUF009 (`_declare_setting` returns a `field`)

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from newsbayes.errors import InputError

ENVIRONMENT_PREFIX = "NEWSBAYES_"


def _declare_setting(default: Any, help: str, metavar: str | None = None) -> Any:
    return field(default=default, metadata={"help": help, "metavar": metavar})


@dataclass(frozen=True)
class Settings:
    """Validated settings. A tuple is a repeatable option and a comma-separated variable."""

    host: str = _declare_setting("127.0.0.1", "Address to listen on.")
    port: int = _declare_setting(8000, "Port to listen on.")
    root_path: str = _declare_setting("", "The path that a proxy serves it under.", "PREFIX")
    workers: int = _declare_setting(1, "Server processes.")
    model: tuple[str, ...] = _declare_setting(
        (), "Also serve this model. The first becomes the default.", "DIRECTORY"
    )
    keywords_model: str | None = _declare_setting(
        None, "A model from `newsbayes frequencies`.", "DIRECTORY"
    )
    chinese_model: str | None = _declare_setting(None, "A rebuilt spelling model.", "DIRECTORY")
    english_model: str | None = _declare_setting(None, "A rebuilt spelling model.", "DIRECTORY")
    user_words: Path | None = _declare_setting(None, "Your own terms, one per line.", "FILE")
    stop_words: Path | None = _declare_setting(None, "More stop words, one per line.", "FILE")
    rules: Path | None = _declare_setting(None, "House rules: wrong,right on each line.", "FILE")
    encoding: str | None = _declare_setting(
        None, "The encoding of the word lists and rules, if it is not detected.", "NAME"
    )
    thorough: bool = _declare_setting(False, "Let spellcheck requests use BERT.")
    thorough_model: str | None = _declare_setting(
        None, "Load BERT from here instead of the hub. Implies --thorough.", "DIRECTORY"
    )
    feedback: Path | None = _declare_setting(
        None, "Learn from POST /feedback, and store its texts in this file.", "FILE"
    )
    api_key: str | None = field(
        default=None,
        repr=False,
        metadata={"help": "Require this key. NEWSBAYES_API_KEY keeps it out of `ps`."},
    )
    cors_origins: tuple[str, ...] = _declare_setting(
        (), "Let pages from this origin call the service.", "ORIGIN"
    )
    request_log: bool = _declare_setting(True, "Log a JSON line per request.")
    heavy_processes: int = _declare_setting(2, "Pool processes per worker.")
    max_waiting: int = _declare_setting(100, "Pool requests of each size class, per worker.")
    max_text_characters: int = _declare_setting(100_000, "Maximum length of a text or title.")
    max_spellcheck_characters: int = _declare_setting(
        100_000, "Maximum characters that one request has spellchecked."
    )
    max_batch_items: int = _declare_setting(1_000, "Maximum items in a batch.")
    max_body_bytes: int = _declare_setting(8 * 1024 * 1024, "Maximum size of a request body.")
    max_feedback: int = _declare_setting(10_000, "Maximum stored corrections.")
    body_timeout: int = _declare_setting(60, "Seconds that a body may take to arrive.")
    stop_timeout: int = _declare_setting(20, "Seconds that SIGTERM waits for active requests.")


def read_settings() -> Settings:
    """Read the settings from the environment. Raises InputError for an invalid value."""
    from pydantic import ValidationError

    from newsbayes.api.environment import EnvironmentSettings

    try:
        return Settings(**dict(EnvironmentSettings()))
    except ValidationError as error:
        detail = error.errors()[0]
    name, cause = str(detail["loc"][0]), detail["msg"].removeprefix("Value error, ")
    raise InputError(
        f"--{name.replace('_', '-')} or {ENVIRONMENT_PREFIX}{name.upper()} is not valid. "
        f"{cause}, got {detail['input']!r}."  # only a blank api_key is invalid, so none can leak
    )
