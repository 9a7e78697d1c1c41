"""Fixtures for the file readers."""

import pytest


@pytest.fixture
def write_file(tmp_path):
    def write_content(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write_content
