"""Receives a POST body, runs its endpoint on the event loop or in a pool, and sends the reply."""

import asyncio

from starlette.types import Receive, Scope, Send

from newsbayes.api.batching import RequestBatcher
from newsbayes.api.endpoints import Endpoint, Reply
from newsbayes.api.errors import ApiError
from newsbayes.api.metrics import count_predictions
from newsbayes.api.pool import ProcessPool
from newsbayes.api.registry import ModelRegistry
from newsbayes.api.request_parsing import RawRequest, check_limits, parse_body
from newsbayes.api.routes import POST_ENDPOINTS
from newsbayes.api.schemas import SpellingOptions

_MAX_INLINE_MICROSECONDS = 3000  # how long a request may block the event loop
_MAX_INLINE_BYTES = 1_000_000  # parsing a larger body takes longer than that
_MIN_UNPARSED_BYTES = 150_000  # a body of this size is too expensive for the event loop anyway
_MAX_ORDINARY_MICROSECONDS = 50_000  # a costlier request queues as a large one
_MAX_BUFFERED_BODIES = 12  # in units of max_body_bytes
_ALWAYS_ADMITTED_BYTES = 64_000  # so that large bodies never crowd out small ones
_TIMEOUT_MESSAGE = "body timeout"


class PostHandler:
    """Serves the POST endpoints of one worker, and owns that worker's process pools."""

    def __init__(self, registry: ModelRegistry) -> None:
        self._registry, self._settings = registry, registry.settings
        self._batcher = RequestBatcher(registry)
        self._pool = ProcessPool(registry)
        # A separate pool, so that BERT's slow requests delay no others.
        self._thorough_pool = ProcessPool(registry, thorough=True)
        self._buffered_bytes = 0  # of all active requests
        if self._settings.thorough:
            self._thorough_pool.start_process()

    def close(self) -> None:
        """Stop the pool processes."""
        self._pool.close()
        self._thorough_pool.close()

    async def handle_request(
        self, endpoint: Endpoint, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """Answer one ASGI request for `endpoint`, or raise an ApiError."""
        chunks: list[bytes] = []
        try:
            request = await self._receive_request(scope, receive, chunks)
            content, predictions = await self._compute_reply(endpoint, request, receive)
        finally:
            self._buffered_bytes -= sum(map(len, chunks))
        headers = [
            (b"content-type", endpoint.media_type.encode()),
            (b"content-length", b"%d" % len(content)),
        ]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": content})
        count_predictions(predictions)

    async def _compute_reply(
        self, endpoint: Endpoint, request: RawRequest, receive: Receive
    ) -> Reply:
        """Run a cheap request in a batch on the event loop, and queue any other for a pool."""
        schema = endpoint.request_schema
        # Spelling requests are always parsed here, because `thorough` selects their pool.
        needs_parsing = endpoint.is_async or issubclass(schema, SpellingOptions)
        # A large body is parsed here only to find its position among other waiting requests.
        max_parsed_bytes = (
            _MAX_INLINE_BYTES if self._pool.has_waiting_jobs() else _MIN_UNPARSED_BYTES
        )
        if len(request.body) >= max_parsed_bytes and not needs_parsing:
            return await _run_in_pool(self._pool, endpoint, request, receive, is_large=True)
        body = parse_body(schema, request, self._settings)
        character_count = check_limits(body, self._settings)
        if endpoint.is_async:
            return endpoint.serialize_result(await endpoint.function(body, self._registry))
        microseconds = body.estimate_microseconds(character_count)
        is_thorough = vars(body).get("thorough")
        if microseconds < _MAX_INLINE_MICROSECONDS and not is_thorough:
            return await self._batcher.compute_reply(endpoint, body)
        del body  # only the raw bytes are queued, which are also faster to transfer
        pool = self._thorough_pool if is_thorough else self._pool
        is_large = microseconds > _MAX_ORDINARY_MICROSECONDS
        return await _run_in_pool(pool, endpoint, request, receive, is_large=is_large)

    async def _receive_request(
        self, scope: Scope, receive: Receive, chunks: list[bytes]
    ) -> RawRequest:
        """Read the body into `chunks`, and stop as soon as it exceeds a limit or times out."""
        headers, max_bytes = dict(scope["headers"]), self._settings.max_body_bytes
        declared_size, size, has_more = int(headers.get(b"content-length", 0)), 0, True
        timeout, task = self._settings.body_timeout, asyncio.current_task()
        assert task
        # asyncio.timeout would do the same at three times the cost.
        timer = task.get_loop().call_later(timeout, task.cancel, _TIMEOUT_MESSAGE)
        try:
            while has_more and max(declared_size, size) <= max_bytes:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise ApiError("client_left")
                chunks.append(chunk := message.get("body", b""))
                size, has_more = size + len(chunk), message.get("more_body", False)
                self._buffered_bytes += len(chunk)
                if (
                    size > _ALWAYS_ADMITTED_BYTES
                    and self._buffered_bytes > _MAX_BUFFERED_BODIES * max_bytes
                ):
                    raise ApiError("overloaded", cause="Too many large bodies are under way")
        except asyncio.CancelledError as error:
            if error.args == (_TIMEOUT_MESSAGE,):
                raise ApiError("body_too_slow", limit=timeout) from None
            raise
        finally:
            timer.cancel()
        if max(declared_size, size) > max_bytes:
            raise ApiError("body_too_large", limit=max_bytes)
        if (
            not size
            and b"upgrade" in headers
            and (declared_size or b"transfer-encoding" in headers)
        ):
            raise ApiError("body_lost")
        if headers.get(b"content-encoding", b"").lower() not in (b"", b"identity"):
            raise ApiError("unsupported_encoding")
        chunks[:] = [b"".join(chunks)]
        return RawRequest(chunks[0], headers.get(b"content-type", b""), scope["query_string"])


async def _run_in_pool(
    pool: ProcessPool, endpoint: Endpoint, request: RawRequest, receive: Receive, *, is_large: bool
) -> Reply:
    """Compute the reply in `pool`, and cancel the job if the client disconnects."""
    job = asyncio.ensure_future(
        pool.run_job(_parse_and_call, endpoint.path, request, is_large=is_large)
    )
    disconnect = asyncio.ensure_future(receive())  # the only message that can follow the body
    try:
        await asyncio.wait([job, disconnect], return_when=asyncio.FIRST_COMPLETED)
        if not job.done():
            raise ApiError("client_left")
        return job.result()
    finally:
        job.cancel()
        disconnect.cancel()


def _parse_and_call(registry: ModelRegistry, path: str, request: RawRequest) -> Reply:
    """Compute the reply of the endpoint at `path`, inside a pool process."""
    endpoint = POST_ENDPOINTS[path]
    body = parse_body(endpoint.request_schema, request, registry.settings)
    check_limits(body, registry.settings)
    return endpoint.call_function(body, registry)
