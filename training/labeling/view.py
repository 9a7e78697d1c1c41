"""Converts a session to the JSON that the page renders."""

from itertools import islice
from typing import Any

from newsbayes.training.labeling.background import MIN_LABELS_TO_ESTIMATE
from newsbayes.training.labeling.session import Session

_MAX_DISPLAYED_CHARACTERS = 20_000
_PREVIEW_LENGTH = 120
_MAX_LISTED_TEXTS = 30


def build_view(session: Session) -> dict[str, Any]:
    """Return everything that the page displays."""
    trainer, annotations = session.trainer, session.snapshot.annotations
    # The trainer clears these flags after it publishes a result, so they are read first.
    is_training, is_saving = trainer.is_training, trainer.is_saving
    if session.query:
        labeled_ids = (i for i in session.matches if session.documents[i] in annotations)
    else:
        labeled_ids = (session.text_ids[document] for document in reversed(annotations))
    saved = trainer.saved_snapshot
    return {
        "current": session.current
        and _describe_text(session, session.current.text_id, _MAX_DISPLAYED_CHARACTERS),
        "labeled": [
            _describe_text(session, text_id, _PREVIEW_LENGTH)
            for text_id in islice(labeled_ids, _MAX_LISTED_TEXTS)
        ],
        "classes": _describe_classes(session),
        "multi_label": session.multi_label,
        "query": session.query,
        "match_count": len(session.matches),
        "text_count": len(session.documents),
        "label_count": len(annotations),
        "min_labels_to_estimate": MIN_LABELS_TO_ESTIMATE,
        "labels_file": session.store.path.name,
        "can_undo": bool(session.undo_stack),
        "is_training": is_training,
        "is_saving": is_saving,
        "saved_label_count": len(saved.annotations) if saved else None,
        "is_saved": saved == session.snapshot,
        "training_error": trainer.training_error,
        "save_error": trainer.save_error,
    }


def _describe_text(session: Session, text_id: int, max_length: int) -> dict[str, Any]:
    document = session.documents[text_id]
    annotation = session.snapshot.annotations.get(document)
    return {
        "id": text_id,
        "title": document.title and _truncate_text(document.title, max_length),
        "text": _truncate_text(document.text, max_length),
        "labels": annotation and annotation.class_names,
    }


def _truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[:max_length] + "…"


def _describe_classes(session: Session) -> list[dict[str, Any]]:
    label_counts, estimates = session.count_labels(), session.trainer.estimates
    return [
        {
            "name": name,
            "words": words,
            "file_words": session.classes.get_file_words(name),
            "label_count": label_counts[name],
            "estimate": estimates[name]._asdict() if name in estimates else None,
        }
        for name, words in session.classes.seeds.items()
    ]
