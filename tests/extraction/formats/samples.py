"""What the tests of readers share."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from extraction.errors import Refused
from extraction.formats import good_rows, read

TEXT = "李雷在北京"


def refusal(source):
    with pytest.raises(Refused) as caught:
        load(source)
    return (caught.value.causes or [caught.value])[0]


def zipped(files):
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def load(source):
    return list(good_rows(read(source), source.name))


def marked(source):
    """Each document's text, with its entities as wording/label."""
    return [(e.text, [f"{e.text[s.start : s.end]}/{s.label}" for s in e.entities]) for e in load(source)]
