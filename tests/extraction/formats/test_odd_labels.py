import io
from collections import Counter
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest

from extraction.formats import writer_for
from extraction.spans import Example, Span
from tests.extraction.formats.samples import TEXT, marked


@pytest.mark.parametrize("name", ["label-studio", "huggingface", "conll"])
def test_control_characters_in_a_label_break_no_file(source, name):
    lost = Counter()
    content = b"".join(writer_for(name)([Example(TEXT, [Span(0, 2, "人\x01\n名")])], lost))
    assert marked(source(content)) == [(TEXT, ["李雷/人__名"])]
    assert lost.total() == 1
    if name == "label-studio":
        config = ElementTree.fromstring(ZipFile(io.BytesIO(content)).read("config.xml"))
        assert config.find(".//Label").get("value") == "人__名"
