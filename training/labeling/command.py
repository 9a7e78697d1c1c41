"""What `newsbayes label` does, from its input files to a running server."""

import ipaddress
import os
import random
import secrets
import shlex
import signal
import socket
import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

import uvicorn

from newsbayes.api.protocol import Protocol
from newsbayes.api.settings import Settings
from newsbayes.errors import InputError
from newsbayes.io.output import check_output
from newsbayes.io.rows import Corpus
from newsbayes.text.document import Document
from newsbayes.training.corpus import read_seeds
from newsbayes.training.labeling.application import LOOPBACK_HOSTS, create_app
from newsbayes.training.labeling.background import BackgroundTrainer
from newsbayes.training.labeling.classes import ClassList
from newsbayes.training.labeling.session import Session
from newsbayes.training.labeling.store import LabelStore, lock_labels
from newsbayes.training.trainer import Progress


def run_labeling(
    corpus: Corpus,
    output_directory: Path,
    settings: Settings,
    *,
    seeds_path: Path | None,
    labels_path: Path | None,
    multi_label: bool,
    progress: Progress,
    log: Callable[..., None],
) -> None:
    """Serve the labeling page for `corpus` until SIGINT or SIGTERM arrives.

    Of `settings`, only the host, the port and the API key apply. `log` gets the user's messages.
    """
    resolved = output_directory.resolve()
    labels_path = labels_path or resolved.with_name(f"{resolved.name}.labels.jsonl")
    classes_path = labels_path.with_suffix(".seeds.txt")
    if labels_path.suffix.lower() != ".jsonl":
        raise InputError(f"--labels must be a .jsonl file, got {labels_path}.")
    check_output(output_directory, "classifier", [*corpus.paths, seeds_path, labels_path])
    file_seeds = read_seeds(seeds_path, corpus.encoding) if seeds_path else {}
    pool = _load_pool(progress(corpus.iter_documents(), "Reading"))
    log(*corpus.skipped.format_summary())
    if not pool:
        raise InputError(f"{', '.join(map(str, corpus.paths))} has no texts to label.")
    labels_path.parent.mkdir(parents=True, exist_ok=True)
    check_output(labels_path, "rows", corpus.paths)
    with (
        lock_labels(labels_path),
        _create_listener(settings.host, settings.port) as listener,
        closing(BackgroundTrainer(pool, output_directory)) as trainer,
    ):
        store = LabelStore(labels_path)
        annotations = store.annotations.values()
        label_names = dict.fromkeys(name for item in annotations for name in item.class_names)
        multi_label |= any(isinstance(annotation.label, tuple) for annotation in annotations)
        classes = ClassList(classes_path, file_seeds, label_names)
        session = Session(pool, store, classes, trainer, multi_label)
        url = _format_url(listener)
        if not settings.api_key and settings.host not in LOOPBACK_HOSTS:
            settings = Settings(api_key=secrets.token_urlsafe(12))
            url += f"#key={settings.api_key}"
        serve_command = f"newsbayes serve --model {shlex.quote(os.fspath(output_directory))}"
        app = create_app(session, settings, serve_command)
        log(f"{len(pool):,} distinct texts, {len(annotations):,} labels in {labels_path}.")
        log(f"Label them at {url} and press Ctrl-C to stop.")
        # uvicorn raises the signal again after it stops, and that is the normal way to finish.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: sys.exit(0))
        config = uvicorn.Config(
            app, http=Protocol, ws="none", log_level="warning", timeout_graceful_shutdown=5
        )
        try:
            uvicorn.Server(config).run([listener])
        finally:
            log(_describe_result(session, serve_command))


def _load_pool(documents: Iterable[Document]) -> list[Document]:
    """Return the distinct documents in a random order that is the same in every run."""
    pool = list(dict.fromkeys(documents))
    random.Random(0).shuffle(pool)
    return pool


def _create_listener(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Give another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def _format_url(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _describe_result(session: Session, serve_command: str) -> str:
    stored = f"{len(session.store.annotations):,} labels are in {session.store.path}."
    if session.trainer.saved_snapshot != session.snapshot:
        return f"{stored} Run the command again to continue, or to save a model of them."
    return f"{stored} Serve the model with: {serve_command}"
