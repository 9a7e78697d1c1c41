"""Request and response schemas. The engines' result types also serve as response schemas."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, model_validator

from newsbayes.analysis import FeedItem, Problem, ValidatedItem, validate_item
from newsbayes.keywords.cloud import MAX_IMAGE_SIZE, MIN_IMAGE_SIZE
from newsbayes.keywords.extractor import Keyword, Method
from newsbayes.spelling.checker import DEFAULT_THRESHOLD
from newsbayes.storage.feedback import Feedback
from newsbayes.text.document import Document
from newsbayes.text.glossary import MAX_TERM_LENGTH
from newsbayes.text.normalization import normalize_text

Word = Annotated[str, Field(max_length=MAX_TERM_LENGTH)]
Words = Annotated[list[Word], Field(max_length=1000, fail_fast=True)]
TopK = Annotated[int, Field(ge=1, le=200)]
ImageSide = Annotated[int, Field(ge=MIN_IMAGE_SIZE, le=MAX_IMAGE_SIZE)]
Label = Annotated[Word, Field(pattern=r"^[^\x00-\x1f]*[^\s\x00-\x1f][^\x00-\x1f]*$")]

_CONTENT_NAMES = frozenset(["text", "title", "items", "validated_items"])
# Approximate microseconds per character, which decide where and when a request runs.
_CLASSIFY_COST, _EXPLAIN_COST, _KEYWORDS_COST, _SPELLING_COST = 0.2, 1.0, 1.0, 4.0


class RequestBody(BaseModel):
    """The base of all request schemas."""

    model_config = ConfigDict(extra="forbid", strict=True, cache_strings="keys", defer_build=True)

    def get_documents(self) -> list[Document]:
        """Return the texts that the request carries."""
        raise NotImplementedError

    def get_items(self) -> Sequence[object]:
        """Return the request's share of the `items` that a batchable endpoint receives."""
        return self.get_documents()

    def estimate_microseconds(self, character_count: int) -> float:
        """Estimate the time to answer the request. Infinity always queues it as a large one."""
        return float("inf")

    def get_options(self) -> dict[str, Any]:
        """Return every field but the texts, as keyword arguments for the engine."""
        return {name: value for name, value in vars(self).items() if name not in _CONTENT_NAMES}


class Item(RequestBody):
    text: str = ""
    title: str | None = None

    @model_validator(mode="after")
    def _require_content(self) -> Self:
        if self.title is None and "text" not in self.model_fields_set:
            raise ValueError("text: Field required, unless there is a title")
        return self

    def get_documents(self) -> list[Document]:
        return [Document(self.text, self.title)]


class Batch(RequestBody):
    items: list[Item] = Field(fail_fast=True)

    def get_documents(self) -> list[Document]:
        return [Document(item.text, item.title) for item in self.items]


class ClassifyOptions(RequestBody):
    model: str | None = None
    explain: bool = False

    def estimate_microseconds(self, character_count: int) -> float:
        return character_count * (_CLASSIFY_COST + self.explain * _EXPLAIN_COST)


class KeywordOptions(RequestBody):
    top_k: TopK = 10
    method: Method = "phrases"
    stop_words: Words = []

    def estimate_microseconds(self, character_count: int) -> float:
        return (character_count + 50 * len(self.stop_words)) * _KEYWORDS_COST


class SpellingOptions(RequestBody):
    ignore: Words = []
    threshold: float = Field(DEFAULT_THRESHOLD, ge=0, le=1)
    thorough: bool = False

    def estimate_microseconds(self, character_count: int) -> float:
        return (character_count + 10 * len(self.ignore)) * _SPELLING_COST


class ClassifyRequest(ClassifyOptions, Item): ...


class ClassifyBatch(ClassifyOptions, Batch): ...


class KeywordsRequest(KeywordOptions, Item): ...


class KeywordsBatch(KeywordOptions, Batch): ...


class SpellcheckRequest(SpellingOptions, Item): ...


class SpellcheckBatch(SpellingOptions, Batch): ...


class CloudRequest(Item):
    stop_words: Words = []
    width: ImageSide = 800
    height: ImageSide = 500
    dark: bool = False


class AnalyzeRequest(RequestBody):
    # `validated_items` validates each item separately, so that one cannot fail the request.
    items: list[SkipValidation[FeedItem]]
    models: Words | None = None
    keywords: bool = True
    spellcheck: bool = False
    top_k: TopK = 10
    explain: bool = False

    @cached_property
    def validated_items(self) -> list[ValidatedItem]:
        """The items, each validated against `FeedItem` on first access."""
        return [_reject_surrogates(validate_item(item)) for item in self.items]

    def get_documents(self) -> list[Document]:
        return [item.document for item in self.validated_items]

    def get_items(self) -> list[ValidatedItem]:
        return self.validated_items

    def estimate_microseconds(self, character_count: int) -> float:
        cost = (_CLASSIFY_COST + self.explain * _EXPLAIN_COST) * (len(self.models or ()) or 2)
        cost += self.keywords * _KEYWORDS_COST + self.spellcheck * _SPELLING_COST
        return character_count * cost


def _reject_surrogates(item: ValidatedItem) -> ValidatedItem:
    """Give `item` an error if it has an unpaired surrogate, which a UTF-8 reply cannot contain."""
    for name, value in (("id", item.id), *item.document._asdict().items()):
        try:
            str(value).encode()
        except UnicodeError:
            message = f"{name}: Has an unpaired surrogate, as in an emoji cut in half. Remove it."
            id = None if name == "id" else item.id
            return ValidatedItem(id, error=Problem("invalid_request", message))
    return item


class FeedbackRequest(Item):
    model: str | None = None
    label: Label | None = None
    labels: Annotated[list[Label], Field(max_length=100)] | None = None
    create_classes: bool = True

    @model_validator(mode="after")
    def _require_label_and_text(self) -> Self:
        if (self.label is None) == (self.labels is None):
            raise ValueError("Give either label or labels")
        if not normalize_text(Document(self.text, self.title).joined).strip():
            raise ValueError("text: Should not be blank, or consist only of markup")
        return self


@dataclass(slots=True)
class Keywords:
    keywords: list[Keyword]


@dataclass(slots=True)
class Results[Result]:
    results: list[Result]


@dataclass
class Stored:
    id: int


@dataclass
class FeedbackPage:
    feedback: list[Feedback]
    next: int | None


@dataclass
class Health:
    status: Literal["ok"]
    version: str


@dataclass
class ModelInfo:
    name: str
    default: bool
    multi_label: bool
    algorithm: str
    classes: list[str]
    descriptions: dict[str, dict[str, Any]] | None
    scores: dict[str, int | float | list[float] | dict[str, Any] | None] | None
    checksum: str


@dataclass
class Models:
    models: list[ModelInfo]
    feedback: bool
    thorough: bool
