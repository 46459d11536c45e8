import pytest

from extraction.errors import Refused
from extraction.formats import load
from extraction.spans import Span


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return load(tmp_path / name)

    return read


def test_a_span_past_the_end_names_the_line_and_the_length(read):
    with pytest.raises(Refused) as caught:
        read('{"text":"好"}\n\n{"text":"故障码 E05。","entities":[{"start":5,"end":9,"label":"CODE"}]}')
    (cause,) = caught.value.causes
    assert (cause.line, cause.code, cause.values["length"]) == (3, "span_outside_text", 8)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ('{"text": "a"', "bad_json"),
        ('["a"]', "wrong_type"),
        ('{"id": 1}', "no_text"),
        ('{"text": 12}', "wrong_type"),
        ('{"text": "a\\u0000"}', "unstorable_character"),
        ('{"text": "a", "meta": {"k": ["\\u0000"]}}', "unstorable_character"),
        ('{"text": "ab", "entities": [{"start": 1, "end": 1, "label": "X"}]}', "empty_span"),
        ('{"text": "ab", "entities": [{"start": false, "end": 1, "label": "X"}]}', "wrong_type"),
        ('{"text": "ab", "entities": [{"start": 0, "end": 1, "label": ""}]}', "bad_name"),
        ('{"text": "ab", "relations": [{"head": 0, "tail": 1, "label": "R"}]}', "relation_without_entity"),
    ],
)
def test_bad_records_are_named(read, line, code):
    with pytest.raises(Refused) as caught:
        read(line, "data.jsonl")
    assert [(cause.line, cause.code) for cause in caught.value.causes] == [(1, code)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
def test_plain_text_as_people_save_it(read, encoding, line_break):
    texts = ["\u3000\u3000𠀀在成都开会，明天回北京。", "青禾公司位于合肥"]
    assert [
        example.text for example in read(line_break.join([texts[0], "", texts[1]]), encoding=encoding)
    ] == texts


@pytest.mark.parametrize(
    ("content", "code"), [(b"PK\x03\x04\x00\x00\x01", "not_text"), (b"\n\n", "empty_file")]
)
def test_files_without_text_are_refused(read, content, code):
    with pytest.raises(Refused) as caught:
        read(content)
    assert caught.value.code == code


def test_cluener_includes_both_ends(read):
    (example,) = read('{"text":"李雷在北京","label":{"name":{"李雷":[[0,1]]}}}', "train.json")
    assert example.entities == [Span(0, 2, "name")]
    with pytest.raises(Refused, match="Bad lines: 1"):
        read('{"text":"李雷在北京","label":{"name":{"李雷":[[0,2]]}}}', "train.json")


@pytest.mark.parametrize(
    "tags", ["B-PER I-PER O B-LOC", "I-PER I-PER O I-LOC", "B-PER E-PER O S-LOC", "B-PER L-PER O U-LOC"]
)
def test_conll_schemes(read, tags):
    (example,) = read("".join(f"{c}\t{tag}\n" for c, tag in zip("李雷在京", tags.split(), strict=True)))
    assert (example.text, example.entities) == ("李雷在京", [Span(0, 2, "PER"), Span(3, 4, "LOC")])


def test_conll_tokens_may_be_blanks_or_hashes(read):
    (example,) = read("# O\n  O\n\u3000 O\n京 B-LOC\n")
    assert (example.text, example.entities) == ("# \u3000京", [Span(3, 4, "LOC")])


def test_conll_with_weibo_positions(read):
    (example,) = read("李0\tB-PER.NAM\n雷1\tI-PER.NAM\n20\tO\n310\tO\n")
    assert (example.text, example.entities) == ("李雷23", [Span(0, 2, "PER.NAM")])


def test_a_bad_conll_line_has_its_own_number(read):
    with pytest.raises(Refused) as caught:
        read("New B-LOC\nYork I-LOC\n\nis O\nbig\n")
    assert [cause.line for cause in caught.value.causes] == [5]
