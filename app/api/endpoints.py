"""Declares POST endpoints, which the service dispatches itself instead of through FastAPI.

FastAPI's request handler costs as much as classifying an article, and cannot run a function in
another process. An `Endpoint` validates once from bytes and serializes once to bytes.
"""

import inspect
from collections.abc import Callable
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple, get_args, get_type_hints

from pydantic import TypeAdapter

from newsbayes.api.errors import ApiError
from newsbayes.api.metrics import Prediction, extract_predictions
from newsbayes.api.registry import ModelRegistry
from newsbayes.api.schemas import RequestBody, Results
from newsbayes.errors import InputError


class Reply(NamedTuple):
    """A response body, and the predictions in it, which the worker adds to its metrics."""

    content: bytes
    predictions: list[Prediction]


class Endpoint:
    """A POST endpoint, implemented by `function(body, registry)`.

    The annotation of `body` is the request schema and the return annotation is the response
    schema, where `bytes` means a PNG. `name` is the operation id and the key in reference.toml.
    A coroutine function always runs on the event loop; any other may run in a pool process.

    A function that also has an `items` parameter is batchable, and returns a list with one result
    per item. It takes only its options from `body`, because `items` may come from several requests.
    The reply is `Results` if the request schema has an `items` field, and else the single result.
    """

    def __init__(self, path: str, name: str, function: Callable[..., Any]) -> None:
        self.path, self.name, self.function = path, name, function
        annotations = get_type_hints(function)
        self.request_schema: type[RequestBody] = annotations["body"]
        self.response_schema = annotations["return"]
        self.is_batchable = "items" in annotations
        self._is_multi_item = "items" in self.request_schema.model_fields
        if self.is_batchable:
            [result_type] = get_args(self.response_schema)
            self.response_schema = Results[result_type] if self._is_multi_item else result_type  # type: ignore[valid-type]
        self.media_type = "image/png" if self.response_schema is bytes else "application/json"
        self.is_async = inspect.iscoroutinefunction(function)

    @cached_property
    def _serializer(self) -> Any:
        return TypeAdapter(self.response_schema).serializer

    def call_function(self, body: RequestBody, registry: ModelRegistry) -> Reply:
        """Call the synchronous `function` and serialize its result."""
        try:
            if self.is_batchable:
                return self.call_batched([body], registry)[0]
            return self.serialize_result(self.function(body, registry))
        except InputError as error:
            raise ApiError("unusable_text", cause=str(error)) from None

    def call_batched(self, bodies: list[RequestBody], registry: ModelRegistry) -> list[Reply]:
        """Return a reply for each of `bodies`, whose options are equal, from one call."""
        item_lists = [body.get_items() for body in bodies]
        results = self.function(bodies[0], registry, [*chain.from_iterable(item_lists)])
        if self._is_multi_item:
            remaining = iter(results)
            results = [Results([*islice(remaining, len(items))]) for items in item_lists]
        return [*map(self.serialize_result, results)]

    def serialize_result(self, result: Any) -> Reply:
        """Convert a result of `function` to a reply."""
        if isinstance(result, bytes):
            return Reply(result, [])
        content = self._serializer.to_json(result, exclude_defaults=True)
        return Reply(content, extract_predictions(result))
