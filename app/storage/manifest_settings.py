"""The base class of settings that a manifest stores."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self


@dataclass(frozen=True)
class ManifestSettings:
    """A frozen dataclass of scalars and tuples that survives a round trip through JSON."""

    def to_json(self) -> dict[str, Any]:
        """Return the fields as a dictionary for the manifest."""
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        """Build an instance from `to_json`'s result, converting lists back to tuples."""
        return cls(
            **{
                name: tuple(value) if isinstance(value, list) else value
                for name, value in saved.items()
            }
        )
