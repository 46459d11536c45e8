"""A file to read."""

import json

import pytest

from extraction.formats import Hints, Source


@pytest.fixture
def source(tmp_path):
    def source(content, name="data", encoding="utf-8", **hints):
        if not isinstance(content, str | bytes):
            content = "\n".join(json.dumps(record, ensure_ascii=False) for record in content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return Source(tmp_path / name, hints=Hints(**hints))

    return source
