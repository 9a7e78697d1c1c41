"""Answers the requests that arrive together with one call to their endpoint's function."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from newsbayes.api.endpoints import Endpoint, Reply
from newsbayes.api.registry import ModelRegistry
from newsbayes.api.schemas import RequestBody


@dataclass(slots=True)
class _RequestBatch:
    bodies: list[RequestBody] = field(default_factory=list)
    replies: list[Reply] | None = None  # stays None for one request, or if the shared call fails


class RequestBatcher:
    """Groups requests that have the same endpoint and options, on the event loop.

    There is no timer. A batch holds the requests that join it within one iteration of the loop, so
    it grows with the load, and a request to an idle server runs at once.
    """

    def __init__(self, registry: ModelRegistry) -> None:
        self._registry = registry
        self._open_batches: dict[tuple[Endpoint, str], _RequestBatch] = {}

    async def compute_reply(self, endpoint: Endpoint, body: RequestBody) -> Reply:
        """Return the reply that `body` would get alone, or raise the error that it would."""
        if endpoint.is_batchable:
            key = endpoint, repr(body.get_options())
            batch = self._open_batches.setdefault(key, _RequestBatch())
            index = len(batch.bodies)
            batch.bodies.append(body)
            try:
                await asyncio.sleep(0)
            finally:
                # The first request to resume runs the batch, even if its own task was cancelled.
                if self._open_batches.get(key) is batch:
                    self._run_batch(endpoint, self._open_batches.pop(key))
            if batch.replies:
                return batch.replies[index]
        return endpoint.call_function(body, self._registry)

    def _run_batch(self, endpoint: Endpoint, batch: _RequestBatch) -> None:
        if len(batch.bodies) > 1:
            # After an error each request runs alone, and only those that cause it raise it again.
            with suppress(Exception):
                batch.replies = endpoint.call_batched(batch.bodies, self._registry)
