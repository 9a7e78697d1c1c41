"""The labeling page's HTTP application, behind the service's middleware."""

import json
import secrets
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from pydantic import StringConstraints
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from newsbayes.api.application import (
    PLAYGROUND_HEADERS,
    WEB_DIRECTORY,
    RevalidatedStaticFiles,
    raise_error,
)
from newsbayes.api.errors import ApiError
from newsbayes.api.handling import PostHandler
from newsbayes.api.middleware import RequestMiddleware
from newsbayes.api.settings import Settings
from newsbayes.training.labeling.errors import LabelingError
from newsbayes.training.labeling.session import Session
from newsbayes.training.labeling.view import build_view

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
_PAGE_DIRECTORY = Path(__file__).with_name("web")
_MAX_BODY_BYTES = 100_000

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
_ClassName = Annotated[_Name, Body(embed=True)]
_Text = Annotated[str, Body(embed=True, max_length=1000)]
_TextId = Annotated[int, Body(embed=True, alias="id")]
_SessionId = Annotated[str, Body(alias="session")]


def create_app(session: Session, settings: Settings, serve_command: str) -> FastAPI:
    """Return the application. The page displays `serve_command` once a model is saved."""
    app = FastAPI(
        openapi_url=None,
        redirect_slashes=False,
        exception_handlers={
            HTTPException: raise_error,
            RequestValidationError: raise_error,
            LabelingError: _report_error,
            OSError: _report_error,
        },
        telemetry={"tracing": False, "metrics": False, "logs": False},  # which may quote a text
    )
    # RequestMiddleware refuses pages of other origins under this prefix.
    app.include_router(_create_router(session, serve_command), prefix="/feedback")
    app.add_route("/", _serve_page)
    app.mount("/static/labeling", RevalidatedStaticFiles(directory=_PAGE_DIRECTORY))
    app.mount("/static", RevalidatedStaticFiles(directory=WEB_DIRECTORY))
    app.add_middleware(RequestMiddleware, settings, _NotFoundHandler(), None)
    app.add_middleware(RequestBodyLimitMiddleware, _MAX_BODY_BYTES)
    if not settings.api_key:
        # Otherwise a site could read the texts by resolving its own name to the loopback address.
        app.add_middleware(TrustedHostMiddleware, [*LOOPBACK_HOSTS, "[::1]"])
    return app


def _create_router(session: Session, serve_command: str) -> APIRouter:
    """Return the page's endpoints. They are coroutines, so only one uses `session` at a time."""
    router, session_id = APIRouter(), secrets.token_hex(8)

    def render_view() -> Response:
        constants = {"session": session_id, "serve_command": serve_command}
        return _make_response(build_view(session) | constants)

    def check_session(client_session_id: str) -> None:
        """Refuse a text id from an earlier run of the command, whose data may have differed."""
        if client_session_id != session_id:
            raise LabelingError("staleSession", "The command was restarted. Reload the page.")

    @router.get("/view")
    async def get_view() -> Response:
        return render_view()

    @router.post("/label")
    async def label_text(text_id: _TextId, session_id: _SessionId, labels: list[str]) -> Response:
        check_session(session_id)
        session.label_text(text_id, labels)
        return render_view()

    @router.post("/skip")
    async def skip_text(text_id: _TextId, session_id: _SessionId) -> Response:
        check_session(session_id)
        session.skip_text(text_id)
        return render_view()

    @router.post("/open")
    async def open_text(text_id: _TextId, session_id: _SessionId) -> Response:
        check_session(session_id)
        session.open_text(text_id)
        return render_view()

    @router.post("/undo")
    async def undo_action() -> Response:
        session.undo_action()
        return render_view()

    @router.post("/search")
    async def search_texts(query: _Text) -> Response:
        session.search_texts(query)
        return render_view()

    @router.post("/add-class")
    async def add_class(name: _ClassName) -> Response:
        session.classes.add_class(name)
        session.submit_changes()
        return render_view()

    @router.post("/remove-class")
    async def remove_class(name: _ClassName) -> Response:
        session.remove_class(session.classes.require_class(name))
        session.submit_changes()
        return render_view()

    @router.post("/add-seeds")
    async def add_seeds(name: _ClassName, words: _Text) -> Response:
        session.classes.add_words(session.classes.require_class(name), words)
        session.submit_changes()
        return render_view()

    @router.post("/remove-seed")
    async def remove_seed(name: _ClassName, word: _Text) -> Response:
        session.classes.remove_word(session.classes.require_class(name), word)
        session.submit_changes()
        return render_view()

    @router.post("/save")
    async def save_model() -> Response:
        session.trainer.request_save()
        return render_view()

    return router


class _NotFoundHandler(PostHandler):
    """Answers the service's POST endpoints, which this application does not have."""

    def __init__(self) -> None:
        pass

    async def handle_request(self, *_: Any) -> None:
        raise ApiError("not_found")


async def _serve_page(_: Request) -> FileResponse:
    return FileResponse(_PAGE_DIRECTORY / "index.html", headers=PLAYGROUND_HEADERS)


async def _report_error(_: Request, error: Exception) -> Response:
    """Convert a LabelingError, or an OSError from writing a file, to the service's error format."""
    code, status = (error.code, 422) if isinstance(error, LabelingError) else ("writeFailed", 503)
    return _make_response({"error": {"code": code, "message": str(error)}}, status)


def _make_response(content: dict[str, Any], status: int = 200) -> Response:
    # JSONResponse cannot encode a text that has an unpaired surrogate.
    return Response(json.dumps(content), status, {"Cache-Control": "no-store"}, "application/json")
