"""Handles what all requests share: the request id, access control, errors, metrics and logging."""

import hmac
import random
import re
from collections.abc import Awaitable, Mapping
from http import HTTPMethod
from time import perf_counter

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from newsbayes.api.errors import ApiError, convert_validation_errors
from newsbayes.api.handling import PostHandler
from newsbayes.api.logs import JsonLogHandler, log_exception
from newsbayes.api.metrics import count_request
from newsbayes.api.routes import POST_ENDPOINTS, router
from newsbayes.api.settings import Settings
from newsbayes.storage.feedback import FeedbackError, FeedbackFullError

MAX_HEADER_BYTES = 65_536
_MAX_CONCURRENT_REQUESTS = 2000
_PAGE_PATHS = ("/", "/docs", "/openapi.json")
_STATIC_PREFIXES = ("/static/", "/static-offline-docs/")
# Any other path or method is user data, which the log and the metrics must not contain.
_KNOWN_PATHS = {
    *_PAGE_PATHS,
    *POST_ENDPOINTS,
    *(route.path for route in router.routes if isinstance(route, Route)),
}
_KNOWN_METHODS = frozenset(HTTPMethod)
_REQUEST_ID = re.compile(rb"[A-Za-z0-9._-]{1,64}")


class RequestMiddleware:
    """ASGI middleware that passes POST endpoints to `post_handler`, and other requests to `app`."""

    def __init__(
        self,
        app: ASGIApp,
        settings: Settings,
        post_handler: PostHandler,
        request_log: JsonLogHandler | None,
    ) -> None:
        self._app, self._settings = app, settings
        self._post_handler, self._request_log = post_handler, request_log
        self._active_count = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start_time, status = perf_counter(), 0
        headers, path, method = dict(scope["headers"]), _resolve_path(scope), scope["method"]
        request_id = headers.get(b"x-request-id")
        if not request_id or not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%016x" % random.getrandbits(64)

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            return send(message)

        self._active_count += 1
        try:
            self._check_admission(scope, path, headers)
            endpoint = POST_ENDPOINTS.get(path)
            if endpoint and method == "POST":
                await self._post_handler.handle_request(endpoint, scope, receive, send_with_id)
            else:
                await self._app(scope, receive, send_with_id)
        except Exception as error:
            response = _build_error_response(error, request_id.decode(), path)
            if not status:
                await response(scope, receive, send_with_id)
        finally:
            self._active_count -= 1
            if path not in _KNOWN_PATHS:
                path = "/feedback/{id}" if path.startswith("/feedback/") else "other"
            count_request(path, status, seconds := perf_counter() - start_time)
            if self._request_log:
                method = method if method in _KNOWN_METHODS else "other"
                self._request_log.log_request(request_id.decode(), method, path, status, seconds)

    def _check_admission(self, scope: Scope, path: str, headers: Mapping[bytes, bytes]) -> None:
        """Raise an ApiError for oversized headers, a wrong key, a foreign origin or overload."""
        if sum(map(len, map(b"".join, scope["headers"]))) > MAX_HEADER_BYTES:
            raise ApiError("head_too_large", limit=MAX_HEADER_BYTES)
        if (api_key := self._settings.api_key) and not _is_public(path):
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            key = token.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")
            if not hmac.compare_digest(key, api_key.encode()):
                raise ApiError("unauthorized")
        if path.startswith("/feedback") and _is_cross_origin(headers, self._settings):
            raise ApiError("cross_origin")
        if self._active_count > _MAX_CONCURRENT_REQUESTS:
            raise ApiError("overloaded", cause="Too many requests are under way")


def _is_public(path: str) -> bool:
    return path == "/health" or path in _PAGE_PATHS or path.startswith(_STATIC_PREFIXES)


def _resolve_path(scope: Scope) -> str:
    """Return the path below `root_path`. If a proxy stripped that prefix, restore it in `scope`."""
    root_path = scope.get("root_path", "")
    if root_path and not scope["path"].startswith(root_path + "/"):
        scope["path"] = root_path + scope["path"]
    return str(scope["path"][len(root_path) :])


def _is_cross_origin(headers: Mapping[bytes, bytes], settings: Settings) -> bool:
    """Return whether a page of an unlisted origin sent the request. CORS only hides the reply."""
    origin = headers.get(b"origin")
    if origin and origin.decode("latin-1") in settings.cors_origins:
        return False
    if site := headers.get(b"sec-fetch-site"):  # which browsers send only to HTTPS and localhost
        return site not in (b"same-origin", b"none")
    hosts = (headers.get(b"host"), headers.get(b"x-forwarded-host"))
    return origin is not None and origin.partition(b"://")[2] not in hosts


def _build_error_response(error: Exception, request_id: str, path: str) -> Response:
    """Convert `error` to the API's error format, and log it if it is unexpected."""
    match error:
        case ApiError():
            return error.to_response()
        case RequestValidationError():
            return convert_validation_errors(error.errors()).to_response()
        case HTTPException() if path in POST_ENDPOINTS or error.status_code == 405:
            # FastAPI's router does not know the POST endpoints.
            allowed = (
                "POST" if path in POST_ENDPOINTS else (error.headers or {}).get("Allow", "GET")
            )
            return ApiError("method_not_allowed", allowed=allowed).to_response({"Allow": allowed})
        case HTTPException():
            return ApiError("not_found").to_response()
        case FeedbackFullError():
            return ApiError("feedback_full", cause=error).to_response()
    log_exception(request_id, error)
    code = "feedback_failed" if isinstance(error, FeedbackError) else "internal_error"
    return ApiError(code).to_response()
