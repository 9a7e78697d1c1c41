"""`newsbayes classify --feedback`."""

import json

import pytest

from newsbayes import Document
from newsbayes.storage.feedback import FeedbackFile

from support.processes import run_command


@pytest.mark.slow
def test_result_names_the_deciding_correction(tmp_path):
    file, text = FeedbackFile(tmp_path / "feedback.db", create=True), "今年小麦喜获丰收"
    id = file.add("news", Document(text), "农业", limit=2)
    file.add("spam", Document(text), "spam", limit=2)
    result = json.loads(run_command("classify", text, "--feedback", file.path).stdout)
    assert (result["label"], result["correction"]) == ("农业", {"match": "same_text", "id": id})
