"""Computes classes, topics, keywords and spelling in one pass over a feed."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from os import PathLike
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from newsbayes.classify.classifier import Classification, Classifier
from newsbayes.errors import InputError
from newsbayes.keywords.extractor import Keyword, KeywordExtractor
from newsbayes.spelling.checker import Checked, SpellChecker
from newsbayes.storage.model_directory import BUNDLED_DIRECTORY
from newsbayes.text.batch import PreparedBatch, prepare_batches
from newsbayes.text.document import Document

Id = str | int | float | None

_ITEM_EXAMPLE = 'An item is an object such as {"id": 1, "title": "...", "text": "..."}.'


@dataclass(slots=True)
class Problem:
    """The error that an item got instead of a result."""

    code: str
    message: str


@dataclass(slots=True)
class Analysis:
    """The requested results for one item, or its `error`."""

    id: Id
    classes: dict[str, Classification] | None = None
    keywords: list[Keyword] | None = None
    spelling: Checked | None = None
    error: Problem | None = None


def _convert_numpy_integer(value: object) -> object:
    return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else value


_ITEM_CONFIG = ConfigDict(strict=True, allow_inf_nan=False)
_ItemId = Annotated[Id, BeforeValidator(_convert_numpy_integer)]
_ID_ADAPTER = TypeAdapter[Id](_ItemId, config=_ITEM_CONFIG)


# The schema of an item, for the library and `/analyze`. A docstring would be published in /docs.
class FeedItem(BaseModel):
    # Ignoring a field such as "content" would silently analyze only the title.
    model_config = _ITEM_CONFIG | ConfigDict(extra="forbid")

    text: str = ""
    title: str | None = None
    id: _ItemId = None

    @model_validator(mode="after")
    def _require_content(self) -> Self:
        if self.title is None and "text" not in self.model_fields_set:
            raise ValueError("text or title is required")
        return self


class ValidatedItem(NamedTuple):
    """An item's id with either its document or, if the item is invalid, its `error`."""

    id: Id
    document: Document = Document("")
    error: Problem | None = None


def validate_item(item: object) -> ValidatedItem:
    """Validate a mapping against `FeedItem`. None and NaN count as missing values."""
    if not isinstance(item, Mapping):
        return ValidatedItem(None, error=Problem("invalid_request", _ITEM_EXAMPLE))
    fields = {
        name: value
        for name, value in item.items()
        if name not in ("id", "text", "title") or not _is_missing(value)
    }
    try:
        valid = FeedItem.model_validate(fields)
    except ValidationError as error:
        id, message = None, "id: Should be a string or a number."
        with suppress(ValidationError):
            id = _ID_ADAPTER.validate_python(fields.get("id"))
            message = _describe_error(error)
        return ValidatedItem(id, error=Problem("invalid_request", message))
    return ValidatedItem(valid.id, Document(valid.text, valid.title))


def _is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and value != value)  # pandas uses NaN


def _describe_error(error: ValidationError) -> str:
    """Describe the first error in an item, without quoting its values."""
    detail = error.errors()[0]
    field = "".join(map(str, detail["loc"]))[:80]
    match detail["type"]:
        case "value_error":
            return "text: Field required, unless there is a title."
        case "string_type":
            return f"{field}: Should be a string."
    return f"{field}: No such field. {_ITEM_EXAMPLE}"


class Analyzer:
    """Runs several engines on each text, which is normalized and segmented once for all of them.

    Args:
        models: Classifiers, model directories or bundled names. The default is `news` and `topics`.
        keywords: Whether to extract keywords, or the extractor to use.
        spellcheck: Whether to check spelling, or the checker to use.
        top_k: The maximum number of keywords per item.
        explain: Whether each classification includes its evidence.
        max_characters: An item with a longer text or title gets an error.
    """

    def __init__(
        self,
        models: Iterable[Classifier | str | PathLike[str]] | None = None,
        *,
        keywords: bool | KeywordExtractor = True,
        spellcheck: bool | SpellChecker = False,
        top_k: int = 10,
        explain: bool = False,
        max_characters: int | None = None,
    ) -> None:
        if models is None:
            directories = [BUNDLED_DIRECTORY / name for name in ("news", "topics")]
            models = [directory for directory in directories if directory.is_dir()]
        elif isinstance(models, Classifier | str | PathLike):
            models = [models]
        self.classifiers: dict[str, Classifier] = {}
        for model in models:
            classifier = model if isinstance(model, Classifier) else Classifier(model)
            if classifier.name in self.classifiers:
                raise InputError(
                    f"Two models are named {classifier.name!r}. "
                    "Give each once, or rename a directory."
                )
            self.classifiers[classifier.name] = classifier
        if top_k < 1:
            raise InputError(f"top_k must be at least 1, got {top_k}.")
        self._extractor = KeywordExtractor() if keywords is True else keywords or None
        self._checker = SpellChecker() if spellcheck is True else spellcheck or None
        self._top_k, self._explain, self._max_characters = top_k, explain, max_characters

    def analyze(self, text: str, *, title: str | None = None, id: Id = None) -> Analysis:
        """Analyze one text. The result carries `id`."""
        return self.analyze_many([{"id": id, "text": text, "title": title}])[0]

    def analyze_many(self, items: Iterable[Mapping[str, Any] | Document | str]) -> list[Analysis]:
        """Return one result per item, in order. An invalid item gets an `error`.

        An item is a text, a `Document`, or a mapping with `text`, `title` or both, and any `id`.
        """
        if isinstance(items, str | bytes | Mapping | Document) or hasattr(items, "columns"):
            raise InputError(
                f"Expected a list of items, got {type(items).__name__}. Put one item in a list; "
                'of a DataFrame, give frame[["id", "title", "text"]].to_dict("records").'
            )
        return self.analyze_validated(validate_item(_to_mapping(item)) for item in items)

    def analyze_validated(self, items: Iterable[ValidatedItem]) -> list[Analysis]:
        """Return one result per item that `validate_item` produced, in order."""
        analyses, documents = [], []
        for id, document, error in items:
            analyses.append(Analysis(id, error=error or self._check_length(document)))
            if not analyses[-1].error:
                documents.append(document)
        valid_analyses = (analysis for analysis in analyses if not analysis.error)
        for batch in prepare_batches(documents):
            self._fill_analyses(batch, [*islice(valid_analyses, len(batch))])
        return analyses

    def _fill_analyses(self, batch: PreparedBatch, analyses: list[Analysis]) -> None:
        """Run each engine on `batch`, and store the results in its documents' `analyses`."""
        classifications = {
            name: classifier.classify_batch(batch, self._explain)
            for name, classifier in self.classifiers.items()
        }
        keywords = self._extractor and self._extractor.extract_batch(batch, self._top_k)
        spelling = self._checker and self._checker.check_batch(batch)
        for index, analysis in enumerate(analyses):
            analysis.classes = {name: results[index] for name, results in classifications.items()}
            analysis.keywords = keywords[index] if keywords else None
            analysis.spelling = spelling[index] if spelling else None

    def _check_length(self, document: Document) -> Problem | None:
        length = max(len(document.text), len(document.title or ""))
        if (limit := self._max_characters) and length > limit:
            message = f"The text has {length:,} characters and the limit is {limit:,}. Shorten it."
            return Problem("text_too_long", message)
        return None


def _to_mapping(item: object) -> object:
    if isinstance(item, str):
        return {"text": item}
    return item._asdict() if isinstance(item, Document) else item
