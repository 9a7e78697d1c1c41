"""Assembles the FastAPI application."""

import asyncio
import gc
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NoReturn

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from newsbayes.api.handling import PostHandler
from newsbayes.api.logs import JsonLogHandler
from newsbayes.api.middleware import RequestMiddleware
from newsbayes.api.openapi import build_openapi
from newsbayes.api.registry import ModelRegistry
from newsbayes.api.routes import VERSION, router
from newsbayes.api.settings import Settings
from newsbayes.errors import InputError

WEB_DIRECTORY = Path(__file__).parents[1] / "web"
PLAYGROUND_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class RevalidatedStaticFiles(StaticFiles):
    """Makes browsers revalidate each file, so that no old script runs after an upgrade."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"
        return response


def create_app(settings: Settings) -> FastAPI:
    """Load every model and return the application. An invalid model raises ModelError."""
    try:
        tempfile.gettempdir()  # drawing a word cloud needs one
    except OSError:
        raise InputError("No temporary directory is writable. Name one in TMPDIR.") from None
    registry = ModelRegistry(settings)
    post_handler = PostHandler(registry)
    request_log = JsonLogHandler(descriptor=1) if settings.request_log else None

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        gc.freeze()  # otherwise each full collection would traverse every imported module
        watcher = asyncio.create_task(registry.watch_files())
        yield
        watcher.cancel()
        post_handler.close()
        if request_log:
            request_log.flush()

    app = FastAPIOffline(
        title="newsbayes",
        version=VERSION,
        root_path=settings.root_path,
        redoc_url=None,
        lifespan=lifespan,
        redirect_slashes=False,
        exception_handlers={HTTPException: raise_error, RequestValidationError: raise_error},
        telemetry={"tracing": False, "metrics": False, "logs": False},  # which may quote a text
        # Without this, Swagger UI sends the document's address to a validator on the internet.
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.registry = registry
    app.openapi = lambda: build_openapi(settings)  # type: ignore[method-assign]
    app.include_router(router)
    app.add_route("/", _serve_playground)
    app.mount("/static", RevalidatedStaticFiles(directory=WEB_DIRECTORY))
    app.add_middleware(RequestMiddleware, settings, post_handler, request_log)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["Authorization", "X-API-Key", "X-Request-ID"],
            expose_headers=["Retry-After", "X-Request-ID"],
        )
    return app


async def _serve_playground(_: Request) -> FileResponse:
    return FileResponse(WEB_DIRECTORY / "index.html", headers=PLAYGROUND_HEADERS)


async def raise_error(_: Request, error: Exception) -> NoReturn:
    """Replace FastAPI's default handlers, so that `RequestMiddleware` formats every error."""
    raise error
