"""Other tools' formats, and files as people save them."""

import io
import json

import pytest

from extraction.formats import BadLines, Source, read, zips
from extraction.rules.prodigy import read_patterns
from extraction.rules.term_files import read_term_file
from extraction.spans import Relation, Span
from tests.extraction.formats.samples import TEXT, load, refusal, zipped

SPANS = [Span(0, 2, "PER"), Span(3, 5, "LOC")]
TRIPLES = [[0, 2, "PER"], [3, 5, "LOC"]]
OBJECTS = [
    {"id": n, "start_offset": s, "end_offset": e, "label": label} for n, (s, e, label) in enumerate(TRIPLES)
]
LINKS = [{"from_id": 0, "to_id": 1, "type": "位于"}]
REGIONS = [{"start": s, "end": e, "text": TEXT[s:e], "labels": [label]} for s, e, label in TRIPLES]
RESULT = [
    *({"id": str(n), "type": "labels", "value": region} for n, region in enumerate(REGIONS)),
    {"type": "relation", "from_id": "1", "to_id": "0", "direction": "left", "labels": ["位于"]},
]


@pytest.mark.parametrize("shape", ["lines", "array", "indented"])
@pytest.mark.parametrize(
    ("name", "related", "records"),
    [
        ("doccano", False, [{"text": TEXT, "labels": TRIPLES}]),
        ("doccano", False, [{"data": TEXT, "label": TRIPLES}]),
        ("doccano", False, [{"text": TEXT, "annotations": [span | {"user": 1} for span in OBJECTS]}]),
        ("doccano", True, [{"text": TEXT, "entities": OBJECTS, "relations": LINKS}]),
        ("doccano", True, [{"data": TEXT, "label": {"entities": OBJECTS, "relations": LINKS}}]),
        (
            "label-studio",
            True,
            [{"data": {"正文": TEXT}, "completions": [{"skipped": True}, {"result": RESULT}]}],
        ),
        (
            "label-studio",
            False,
            [{"id": 1, "text": TEXT, "ner": REGIONS, "annotator": n, "annotation_id": n} for n in (1, 2)],
        ),
        (
            "prodigy",
            True,
            [
                {
                    "text": TEXT,
                    "spans": [
                        {"start": s, "end": e, "label": label, "token_end": s} for s, e, label in TRIPLES
                    ],
                    "relations": [{"head": 0, "child": 3, "label": "位于"}],
                    "answer": "accept",
                }
            ],
        ),
        ("spacy", False, [[TEXT, {"entities": TRIPLES}]]),
        ("huggingface", False, [{"tokens": ["李雷", "在", "北京"], "ner_tags": ["B-PER", "O", "B-LOC"]}]),
        *(
            (
                "cmeee",
                False,
                [
                    {
                        "text": TEXT,
                        "entities": [
                            {"start_idx": s, "end_idx": e - short, "type": t, "entity": TEXT[s:e]}
                            for s, e, t in TRIPLES
                        ],
                    }
                ],
            )
            for short in (0, 1)
        ),
        (
            "spo",
            True,
            [
                {
                    "text": TEXT,
                    "spo_list": [
                        {
                            "subject": "李雷",
                            "subject_type": "PER",
                            "predicate": "位于",
                            "object": "北京",
                            "object_type": "LOC",
                        }
                    ],
                }
            ],
        ),
        (
            "spert",
            True,
            [
                {
                    "tokens": ["李雷", "在", "北京"],
                    "entities": [
                        {"type": "PER", "start": 0, "end": 1},
                        {"type": "LOC", "start": 2, "end": 3},
                    ],
                    "relations": [{"type": "位于", "head": 0, "tail": 1}],
                }
            ],
        ),
        (
            "uie",
            True,
            [
                {"content": TEXT, "prompt": p, "result_list": [REGIONS[n]]}
                for p, n in (("李雷的位于", 1), ("PER", 0), ("LOC", 1))
            ],
        ),
    ],
)
def test_every_json_format_is_recognised_and_read(source, shape, name, related, records):
    found = source(
        records if shape == "lines" else json.dumps(records, indent=2 if shape == "indented" else None)
    )
    (example,) = load(found)
    assert (found.seen["format"], example.text, example.entities, example.labelled) == (
        name,
        TEXT,
        SPANS,
        True,
    )
    assert list(example.relations) == [Relation(0, 1, "位于")] * related


def test_empty_lists_do_not_decide_the_format(source):
    assert (
        load(source([{"text": "无", "entities": []}] * 500 + [{"text": TEXT, "entities": OBJECTS}]))[
            -1
        ].entities
        == SPANS
    )


def test_utf16_offsets(source):
    def wording(records, **hints):
        (example,) = load(source(records, **hints))
        return example.text[example.entities[0].start : example.entities[0].end]

    assert [wording([{"text": "😀李雷在", "label": [[*place, "PER"]]}]) for place in ((2, 4), (1, 3))] == [
        "李雷"
    ] * 2
    assert wording([{"text": "😀李雷在", "label": [[2, 4, "PER"]]}], code_points=True) == "雷在"
    for start in (1, 2):
        region = {
            "type": "labels",
            "value": {"start": start, "end": start + 3, "text": "李\\n雷", "labels": ["PER"]},
        }
        assert wording([{"data": {"text": "😀李\n雷在"}, "annotations": [{"result": [region]}]}]) == "李\n雷"


def test_predictions_and_rejected_answers_are_not_work(source):
    (predicted,) = load(source([{"data": {"text": TEXT}, "predictions": [{"result": RESULT}]}]))
    (rejected,) = load(
        source([{"text": TEXT, "spans": [{"start": 0, "end": 2, "label": "X"}], "answer": "reject"}])
    )
    assert [(e.labelled, list(e.entities)) for e in (predicted, rejected)] == [(False, SPANS), (False, [])]


def test_numbered_tags_need_their_names(source):
    records = [{"tokens": list(TEXT), "ner_tags": [1, 2, 0, 0, 0]}]
    assert refusal(source(records)).code == "tag_names_needed"
    assert load(source(records, tags="O, B-PER, I-PER"))[0].entities == SPANS[:1]


def test_errors_name_the_place_and_the_cause(source):
    dangling = {"text": TEXT, "entities": OBJECTS[:1], "relations": LINKS}
    assert (
        refusal(source([{"text": "无"}, dangling]))
        .explain()
        .startswith("Line 2: A relation names the entity 1")
    )
    assert refusal(source('[{"text": "a"}, {"id": 2}]')).explain() == "Record 2: The record has no “text”."
    assert refusal(source('[{"text": "a"}, {"text": ')).code == "bad_json"
    assert refusal(source([{"text": TEXT, "label": {"name": {"李雷": [["0", "1"]]}}}])).code == "wrong_type"
    archive = zipped({"a.txt": TEXT, "a.ann": "T1\tPER 0 2\t李雷\nT2\tLOC 2 4\t北京"})
    assert refusal(source(archive)).explain().startswith("a.ann: Line 2: “北京” is not at 2–4")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("成都", "gbk"), *(("𠀀在成都", encoding) for encoding in ("utf-8-sig", "utf-16", "gb18030"))],
)
def test_a_csv_from_excel(source, text, encoding):
    assert [example.text for example in load(source(f"text\r\n{text}\r\n", "a.csv", encoding))] == [text]


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"甲,乙"\n2,丙;丁\n',
        'ID; Text \r\n1;甲,乙\r\n;\r\n\r\n2;"丙;丁"\r\n',
        '今年的新闻,\n,\nid,文本\n1,"甲,乙"\n2,丙;丁',
        'id, text\n1, "甲,乙"\n2, 丙;丁',
        "id\ttext\n1\t甲,乙\n2\t丙;丁\n",
        'sep=;\nid;text\n1;甲,乙\n2;"丙;丁"\n',
    ],
)
def test_a_table_as_people_save_it(source, content):
    assert [(e.id, e.text) for e in load(source(content, "a.csv"))] == [("1", "甲,乙"), ("2", "丙;丁")]


def test_awkward_tables(source):
    assert [e.text for e in load(source('id\ttext\n1\t"甲说\n2\t乙\n', "a.tsv"))] == ['"甲说', "乙"]
    assert [e.text for e in load(source("青禾位于合肥。\n蓝湾位于厦门。\n", "a.csv"))] == [
        "青禾位于合肥。",
        "蓝湾位于厦门。",
    ]
    assert refusal(source("id,text\n1,甲,乙\n", "a.csv")).code == "too_many_cells"
    assert refusal(source('id,text\n1,"甲\n2,乙\n', "a.csv")).code == "bad_quotes"
    assert refusal(source("id,text\n1,甲\n", "a.csv", column="body")).code == "no_such_column"


def test_a_workbook_and_one_renamed_to_csv(source):
    from openpyxl import Workbook

    workbook = Workbook()
    for row in (["今年的新闻"], [], ["ID", "正文", "页"], [7, "甲_x000D_\n乙", 3.0]):
        workbook.active.append(row)
    workbook.save(content := io.BytesIO())
    (example,) = load(source(content.getvalue(), "a.xlsx"))
    assert (example.id, example.text, example.meta) == ("7", "甲\r\n乙", {"页": "3"})
    assert refusal(source(content.getvalue(), "a.csv")).code == "not_text"
    assert refusal(source(content.getvalue()[:900], "a.xlsx")).code == "damaged_file"


def test_a_word_file_keeps_its_tables_in_place(source):
    from docx import Document

    document = Document()
    document.add_paragraph(TEXT)
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, "甲乙", strict=True):
        cell.text = text
    document.add_paragraph("完")
    document.save(content := io.BytesIO())
    assert [example.text for example in load(source(content.getvalue(), "a.docx"))] == [f"{TEXT}\n甲\t乙\n完"]


def pdf(text):
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def entries(**values):
        return DictionaryObject(
            {NameObject(f"/{k}"): NameObject(v) if type(v) is str else v for k, v in values.items()}
        )

    writer, stream = PdfWriter(), DecodedStreamObject()
    page = writer.add_blank_page(200, 200)
    page.update(entries(Resources=entries(Font=entries(F=entries(Subtype="/Type1", BaseFont="/Helvetica")))))
    stream.set_data(f"BT /F 12 Tf 10 100 Td ({text}) Tj ET".encode())
    page.replace_contents(stream)
    writer.write(content := io.BytesIO())
    return content.getvalue()


def test_a_pdf_needs_a_text_layer(source):
    assert [example.text for example in load(source(pdf("Oslo is cold"), "a.pdf"))] == ["Oslo is cold"]
    assert refusal(source(pdf(""), "a.pdf")).code == "scanned_pdf"
    assert refusal(source(b"%PDF-1.7 and no more", "a.pdf")).code == "damaged_file"


def test_an_archive_of_several_formats_and_its_limit(source, monkeypatch):
    files = {"a/一.txt": "甲\n乙", "__MACOSX/._x": "\0", "../b.csv": "text\n丙", "c.jsonl": '{"text": "丁"}'}
    assert [example.text for example in load(source(zipped(files)))] == list("甲乙丙丁")
    assert load(source(zipped(files), whole=True))[0].text == "甲\n乙"
    assert refusal(source(zipped({"inner.zip": zipped(files)}))).code == "nested_archive"
    monkeypatch.setattr(zips, "MAX_UNPACKED", 1000)
    assert refusal(source(zipped({"a.txt": "甲\n" * 1000}))).code == "archive_too_large"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    "row",
    ["{}", '"{}"', "{},123", "{};123", '"{}","123"', "{}\t123", "{} 123", "{} 123 ns", "{}，123", "{},LOC"],
)
def test_a_term_list_as_people_save_it(source, encoding, row):
    terms = ["合肥", "苏州大学", "乌鲁木齐市人民政府"]
    assert read_term_file(source("\r\n\r\n".join(map(row.format, terms)), "a.txt", encoding)) == terms


@pytest.mark.parametrize(
    ("content", "terms"),
    [
        ("地名表,\n序号,Term\n1,合肥\n2,苏州", ["合肥", "苏州"]),
        ("ICD编码,诊断\nI10,高血压\nE11,糖尿病", ["高血压", "糖尿病"]),
        ("序号,类别,药品\n1,西药,阿司匹林\n2,西药,布洛芬", ["阿司匹林", "布洛芬"]),
        ("疾病,科室\n高血压,心内科\n糖尿病,内分泌科", ["高血压", "糖尿病"]),
        ("X100,型号\nX200,型号", ["X100", "X200"]),
        ("序号, 类别, 药品\n-, 西药, 阿司匹林\n2, 西药, 布洛芬", ["阿司匹林", "布洛芬"]),
        ("城市;次数\n合肥;3\n苏州;4", ["合肥", "苏州"]),
        ("词, 标签\n董事长, 职位", ["董事长"]),
        ("安徽和江苏\n合肥,3\n苏州,4\n合计,7", ["合肥", "苏州"]),
        ("安徽和江苏,\n合肥,LOC\n小计,1\n苏州,LOC\n总 计：,2\n,", ["合肥", "苏州"]),
        ("序号,城市名称\n1,合肥\n2,苏州\n合计,2", ["合肥", "苏州"]),
        ("城市名单（2024年）\n名称\n合肥\n苏州\n共 2 个", ["合肥", "苏州"]),
        ("List of firms\nTotal\nShell\nTotal: 2", ["Total", "Shell"]),
        ("手表\n电表\n共青团", ["手表", "电表", "共青团"]),
        ("小米 13\n小米 14", ["小米 13", "小米 14"]),
        ("Apple, Inc.\nTesla, Inc.\nWindows 10", ["Apple, Inc.", "Tesla, Inc.", "Windows 10"]),
    ],
)
def test_headers_are_no_terms_and_names_stay_whole(source, content, terms):
    assert read_term_file(source(content, "a.csv")) == terms


# Documents, entities and relations, as each folder's SOURCE.md gives them.
COUNTS = {
    "cluener/train.json": (10748, 23972, 0),
    "cluener/dev.json": (1343, 3072, 0),
    "cmeee/CMeEE_dev.json": (5000, 20300, 0),
    "conll04/conll04_train.json": (922, 3377, 1283),
    "conll04/conll04_dev.json": (231, 893, 343),
    "conll04/conll04_test.json": (288, 1079, 422),
    "conllpp/eng.testb": (3453, 5648, 0),
    "conllpp/conllpp_test.txt": (3453, 5702, 0),
    "ner-mturk/ground_truth.txt": (2192, 4551, 0),
    "ner-mturk/mv.txt": (2192, 3840, 0),
    "resume/train.char.bmes": (3821, 13440, 0),
    "resume/dev.char.bmes": (463, 1497, 0),
    "resume/test.char.bmes": (477, 1630, 0),
    "uner-zh/zh_gsdsimp-ud-train.iob2": (3997, 6118, 0),
    "uner-zh/zh_gsdsimp-ud-dev.iob2": (500, 753, 0),
    "uner-zh/zh_gsdsimp-ud-test.iob2": (500, 763, 0),
    "wnut17/wnut17train.conll": (3394, 1975, 0),
    "wnut17/emerging.dev.conll": (1009, 836, 0),
    "wnut17/emerging.test.annotated": (1287, 1079, 0),
    "peer-files/brat/news": (5, 56, 7 + 30 + 1),  # and the roles of its events, and an equivalence
    "peer-files/brat/bionlp-rel": (3, 111, 32),
    "peer-files/brat/conll2002-es": (2, 118, 0),
    "peer-files/doccano/export-spans.jsonl": (3, 4, 0),
    "peer-files/doccano/export-relations.jsonl": (1, 4, 3),
    "peer-files/doccano/import-relations.jsonl": (1, 4, 3),
    "peer-files/doccano/example_overlapping.jsonl": (1, 1, 0),
    "peer-files/doccano/example.conll": (2, 2, 0),
    "peer-files/doccano/labeling.trailing.conll": (1, 2, 0),
    "peer-files/doccano/user-zh-admin.jsonl": (20, 33, 0),
    "peer-files/label-studio/user-relations.json": (100, 239, 152 + 1),  # one points both ways
    "peer-files/label-studio/user-ner.conll": (100, 172, 0),
    "peer-files/label-studio/single-task.json": (1, 1, 0),
    "peer-files/label-studio/tasks-with-predictions.json": (1, 1, 0),
    "peer-files/label-studio/old-completions.json": (1, 38, 0),
    "peer-files/prodigy/relations.head30.jsonl": (30, 88, 53),
    "peer-files/prodigy/fashion_brands_eval.head19.jsonl": (19, 3, 0),
}


@pytest.mark.parametrize("path", COUNTS)
def test_public_files_have_their_published_counts(real_data, path):
    found = load(Source(real_data / path))
    assert (len(found), sum(len(e.entities) for e in found), sum(len(e.relations) for e in found)) == COUNTS[
        path
    ]


def test_the_other_public_files(real_data):
    crowd = load(Source(real_data / "ner-mturk/answers.txt"))
    authors = [answer.author for example in crowd for answer in example.annotations]
    assert (len(crowd), len(authors), len(set(authors))) == (2192, 11090, 47)
    triples = load(duie := Source(real_data / "duie/train_data_5000.json"))
    twice, slots, repeated = sorted(duie.notes.values())
    assert (len(triples), sum(len(e.relations) for e in triples) + twice, repeated, slots) == (
        5000,
        8945,
        2000,
        313,
    )
    bad = BadLines()
    assert len(list(bad.sift(read(Source(real_data / "peer-files/doccano/example.jsonl"))))) == 2
    assert [(error.line, error.code) for error in bad.listed] == [(3, "no_text")]
    read_patterns(patterns := Source(real_data / "peer-files/prodigy/fashion_brands_patterns.jsonl"))
    assert list(patterns.notes.values()) == [100]
    assert (
        len({term for path in real_data.glob("thuocl/*.txt") for term in read_term_file(Source(path))})
        == 156289
    )


@pytest.mark.parametrize(
    "record",
    [
        {"content": TEXT, "prompt": "PER", "result_list": [{"text": "李雷", "start": 0, "end": 2}]},
        {
            "text": TEXT,
            "spans": [{"start": 0, "end": 2, "label": "PER"}],
            "answer": "accept",
            "_input_hash": 1,
        },
    ],
)
def test_formats_whose_rows_are_merged_name_a_bad_line(source, record):
    assert refusal(source(f"{json.dumps(record)}\n// a comment\n")).line == 2


def test_blanks_around_a_label_in_a_spreadsheet_make_no_new_label(source):
    table = f"id,entity,label,start,end,attributes,context,text\n1,李雷, PER ,0,2,,,{TEXT}\n"
    assert load(source(table, "entities.csv"))[0].entities == SPANS[:1]


def test_brat_texts_that_windows_has_rewritten_keep_their_entities(tmp_path):
    (tmp_path / "a.txt").write_bytes("青禾\r\n位于合肥".encode())
    for start in (5, 6):
        (tmp_path / "a.ann").write_text(f"T1\tLOC {start} {start + 2}\t合肥\n", encoding="utf-8")
        (example,) = load(Source(tmp_path))
        assert [example.text[span.start : span.end] for span in example.entities] == ["合肥"]


def test_a_word_forms_fields_are_read(tmp_path):
    from docx import Document
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    field, run = (
        f"<w:sdt {nsdecls('w')}><w:sdtContent>{{}}</w:sdtContent></w:sdt>",
        "<w:r><w:t>合肥</w:t></w:r>",
    )
    document = Document()
    paragraph = document.add_paragraph("青禾位于")._p
    paragraph.append(parse_xml(field.format(run)))
    paragraph.addnext(parse_xml(field.format(f"<w:p>{run}</w:p>")))
    document.save(tmp_path / "a.docx")
    assert load(Source(tmp_path / "a.docx"))[0].text == "青禾位于合肥\n合肥"


@pytest.mark.parametrize("before", [0, 63_000])  # the second lies across two of the parser's pieces
def test_an_endless_number_in_an_array_is_refused_and_crashes_nothing(source, before):
    def array(digits):
        return source(f'[{{"text": "a{"b" * before}", "n": {"9" * digits}}}]')

    assert refusal(array(5000)).code == "bad_json"
    assert len(load(array(300))) == 1
