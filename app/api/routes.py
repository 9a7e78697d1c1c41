"""The endpoints. Their docstrings are the descriptions in the OpenAPI document."""

import asyncio
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import PlainTextResponse

from newsbayes.analysis import Analysis, Analyzer, ValidatedItem
from newsbayes.api import schemas
from newsbayes.api.endpoints import Endpoint
from newsbayes.api.errors import ApiError
from newsbayes.api.metrics import render_metrics
from newsbayes.api.registry import ModelRegistry
from newsbayes.api.schemas import Keywords
from newsbayes.classify.classifier import Classification, Classifier
from newsbayes.keywords.cloud import draw_cloud
from newsbayes.spelling.checker import Checked
from newsbayes.storage.feedback import MAX_ID, MAX_PAGE_ROWS, FeedbackFile
from newsbayes.text.document import Document

VERSION = version("newsbayes")
POST_ENDPOINTS: dict[str, Endpoint] = {}  # by path
router = APIRouter()  # the endpoints without a body, which FastAPI serves


def register_post[Function: Callable[..., Any]](
    path: str, *, name: str
) -> Callable[[Function], Function]:
    """Return a decorator that serves a function as an `Endpoint` at `path`."""

    def register_function(function: Function) -> Function:
        POST_ENDPOINTS[path] = Endpoint(path, name, function)
        return function

    return register_function


@register_post("/classify", name="classify")
def classify_texts(
    body: schemas.ClassifyRequest, registry: ModelRegistry, items: list[Document]
) -> list[Classification]:
    """Give the probability of every class."""
    return _get_classifier(registry, body.model).classify_many(items, explain=body.explain)


@register_post("/classify/batch", name="classify_batch")
def classify_batch(
    body: schemas.ClassifyBatch, registry: ModelRegistry, items: list[Document]
) -> list[Classification]:
    """Classify many texts. Takes JSON only."""
    return _get_classifier(registry, body.model).classify_many(items, explain=body.explain)


@register_post("/keywords", name="keywords")
def extract_keywords(
    body: schemas.KeywordsRequest, registry: ModelRegistry, items: list[Document]
) -> list[Keywords]:
    """Give the words and phrases that an editor would tag the text with."""
    return [*map(Keywords, registry.extractor.extract_many(items, **body.get_options()))]


@register_post("/keywords/batch", name="keywords_batch")
def extract_keywords_batch(
    body: schemas.KeywordsBatch, registry: ModelRegistry, items: list[Document]
) -> list[Keywords]:
    """Give the keywords of many texts. Takes JSON only."""
    return [*map(Keywords, registry.extractor.extract_many(items, **body.get_options()))]


@register_post("/spellcheck", name="spellcheck")
def check_spelling(
    body: schemas.SpellcheckRequest, registry: ModelRegistry, items: list[Document]
) -> list[Checked]:
    """Correct Chinese, English or both, with a probability for every suggestion."""
    return registry.checker.check_many(items, **body.get_options())


@register_post("/spellcheck/batch", name="spellcheck_batch")
def check_spelling_batch(
    body: schemas.SpellcheckBatch, registry: ModelRegistry, items: list[Document]
) -> list[Checked]:
    """Correct many texts. Takes JSON only. The limit on characters is for all of them together."""
    return registry.checker.check_many(items, **body.get_options())


@register_post("/analyze", name="analyze")
def analyze_feed(
    body: schemas.AnalyzeRequest, registry: ModelRegistry, items: list[ValidatedItem]
) -> list[Analysis]:
    """Give classes, topics, keywords and spelling in one pass over a feed. Takes JSON only."""
    names = [registry.default_model, "topics"] if body.models is None else body.models
    analyzer = Analyzer(
        [_get_classifier(registry, name) for name in dict.fromkeys(names)],
        keywords=body.keywords and registry.extractor,
        spellcheck=body.spellcheck and registry.checker,
        top_k=body.top_k,
        explain=body.explain,
        max_characters=registry.settings.max_text_characters,
    )
    return analyzer.analyze_validated(items)


@register_post("/wordcloud", name="wordcloud")
def draw_wordcloud(body: schemas.CloudRequest, registry: ModelRegistry) -> bytes:
    """Draw the text's keywords as a PNG."""
    weights = registry.extractor.weigh_corpus(body.get_documents(), stop_words=body.stop_words)
    return draw_cloud(weights, width=body.width, height=body.height, dark=body.dark)


@register_post("/feedback", name="add_feedback")
async def add_feedback(body: schemas.FeedbackRequest, registry: ModelRegistry) -> schemas.Stored:
    """Teach a classifier the right label of a text, which may be a new class. Takes JSON only."""
    _require_feedback(registry)
    classifier = _get_classifier(registry, body.model)
    labels = [body.label] if body.label else body.labels or []
    if len(labels) != 1 and not classifier.multi_label:
        raise ApiError("invalid_request", cause="labels: This model gives one label. Send one")
    if not body.create_classes and set(map(classifier.normalize_label, labels)).difference(
        classifier.classes
    ):
        raise ApiError("unknown_class")
    return schemas.Stored(await registry.add_feedback(classifier, body.get_documents()[0], labels))


async def _get_registry(request: Request) -> ModelRegistry:
    registry: ModelRegistry = request.app.state.registry
    return registry


InjectedRegistry = Annotated[ModelRegistry, Depends(_get_registry)]


@router.get("/feedback")
async def list_feedback(
    registry: InjectedRegistry,
    model: str | None = None,
    after: Annotated[int, Query(ge=0, le=MAX_ID)] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE_ROWS)] = MAX_PAGE_ROWS,
    newest_first: bool = False,
    search: str = "",
) -> schemas.FeedbackPage:
    """List the corrections, a page at a time."""
    read_page = _require_feedback(registry).read_page
    page = await asyncio.to_thread(
        read_page, model, after, limit=limit, newest_first=newest_first, search=search
    )
    return schemas.FeedbackPage(*page)


@router.delete("/feedback/{id}", status_code=204, response_class=Response)
async def delete_feedback(
    id: Annotated[int, Path(ge=0, le=MAX_ID)], registry: InjectedRegistry
) -> None:
    """Erase a correction, and restore the answers from before it."""
    _require_feedback(registry)
    if not await registry.delete_feedback(id):
        raise ApiError("unknown_feedback")


@router.get("/models", name="models")
async def list_models(registry: InjectedRegistry) -> schemas.Models:
    """List the classifiers that a request can name, the default first."""
    models = [
        schemas.ModelInfo(
            name=name,
            default=name == registry.default_model,
            multi_label=classifier.multi_label,
            algorithm=classifier.metadata.algorithm,
            classes=list(classifier.classes),
            descriptions=classifier.metadata.descriptions,
            scores=classifier.metadata.scores,
            checksum=classifier.saved.checksum,
        )
        for name, classifier in registry.classifiers.items()
    ]
    return schemas.Models(models, bool(registry.feedback), registry.settings.thorough)


@router.get("/health", name="health")
async def get_health() -> schemas.Health:
    """Answers as soon as every model is loaded."""
    return schemas.Health("ok", VERSION)


@router.get("/metrics", name="metrics", response_class=PlainTextResponse)
def get_metrics() -> PlainTextResponse:
    """In Prometheus' text format, added up over all workers."""
    return PlainTextResponse(render_metrics(), media_type="text/plain; version=0.0.4")


def _get_classifier(registry: ModelRegistry, name: str | None) -> Classifier:
    if classifier := registry.classifiers.get(registry.default_model if name is None else name):
        return classifier
    raise ApiError("unknown_model", names=", ".join(registry.classifiers))


def _require_feedback(registry: ModelRegistry) -> FeedbackFile:
    if registry.feedback:
        return registry.feedback
    raise ApiError("feedback_off")
