"""Reads and validates `Settings` from NEWSBAYES_* variables, with pydantic-settings."""

from typing import Any

from pydantic import ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from newsbayes.api.settings import ENVIRONMENT_PREFIX, Settings


class EnvironmentSettings(BaseSettings, Settings):  # type: ignore[misc]
    """Inherits its fields from `Settings`. An empty variable is ignored."""

    model_config = SettingsConfigDict(
        env_prefix=ENVIRONMENT_PREFIX,
        env_ignore_empty=True,
        enable_decoding=False,  # lists are comma-separated, not JSON
    )

    @model_validator(mode="before")
    @classmethod
    def _normalize_variables(cls, variables: dict[str, str]) -> dict[str, Any]:
        values: dict[str, Any] = {name: value.strip() for name, value in variables.items()}
        for name in values:
            if cls.model_fields[name].default == ():
                values[name] = [part.strip() for part in values[name].split(",") if part.strip()]
        if "://" in values.get("port", ""):  # Kubernetes sets this for a Service named newsbayes
            del values["port"]
        if "thorough_model" in values:
            values.setdefault("thorough", True)
        values["root_path"] = ("/" + values.get("root_path", "").strip("/")).rstrip("/")
        return values

    @field_validator("*")
    @classmethod
    def _check_range(cls, value: object, info: ValidationInfo) -> object:
        if type(value) is int and info.field_name == "port":
            if not 0 <= value <= 65535:
                raise ValueError("It must be from 0 to 65535")
        elif type(value) is int and value < 1:
            raise ValueError("It must be at least 1")
        return value

    @field_validator("api_key")
    @classmethod
    def _reject_blank_key(cls, api_key: str | None) -> str | None:
        if api_key == "":
            raise ValueError("It must not be blank")
        return api_key

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode("utf-8" if encoding is None else encoding)
        except LookupError, UnicodeError:
            raise ValueError("It must be an encoding such as utf-8, gb18030 or big5") from None
        return encoding
