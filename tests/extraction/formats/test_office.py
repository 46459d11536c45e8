"""Spreadsheets, Word files and PDFs, as their users see them."""

import io
from collections import Counter
from datetime import datetime

import pytest
from openpyxl import Workbook

from extraction.formats.office.page_layout import flowing_text
from extraction.formats.preparing.cleanup import clean
from extraction.formats.preparing.masking import Masker
from extraction.formats.preparing.passages import divide, passage_starts, unite
from extraction.formats.tables.cell_formats import shown
from extraction.formats.tables.workbook import sheets
from tests.extraction.formats.samples import load, refusal, zipped

TEXTS = ["黄山路的路灯坏了，已经一周。", "青禾公司拖欠工资三个月。", "湖滨南路夜间施工扰民。"]


def saved(document):
    document.save(content := io.BytesIO())
    return content.getvalue()


def table(top, row):
    return top + "".join(
        row.format(n=n, text=text, kind="文本" if n == 2 else "语音") + "\n"
        for n, text in enumerate(TEXTS, 1)
    )


@pytest.mark.parametrize(
    ("top", "hints"),
    [
        ("序号,留言详情,形式\n", {}),
        ("台账,,\n填报单位：热线办,,日期：3月1日\n序号,留言详情,形式\n", {}),
        ("序号,留言详情,形式\n", {"column": "2"}),
        ("甲,乙,丙\n序号,留言详情,形式\n", {"header_row": 2}),
    ],
)
def test_remarks_and_data_are_no_header(source, top, hints):
    found = load(source(table(top, "{n},{text},{kind}"), "a.csv", **hints))
    assert ([e.text for e in found], found[1].meta) == (TEXTS, {"序号": "2", "形式": "文本"})


def test_a_number_is_a_position(source):
    assert [e.text for e in load(source(table("", "{n},{kind},{text}"), "a.csv", column="3"))] == TEXTS


@pytest.mark.parametrize(
    ("name", "chosen", "key"),
    [("编号", "", None), ("ID", "", "1"), ("编号", "编号", "1"), ("id", "none", None)],
)
def test_only_id_is_an_identity_unless_the_user_chooses(source, name, chosen, key):
    first = load(source(table(f"{name},正文\n", "{n},{text}"), "a.csv", id_column=chosen))[0]
    assert (first.id, first.meta) == (key, {} if key else {name: "1"})


def test_a_wrong_choice_is_refused(source):
    assert refusal(source("text\n甲", "a.csv", header_row=9)).code == "no_such_row"
    assert refusal(source("text\n甲", "a.csv", id_column="key")).field == "id_column"


@pytest.mark.parametrize(
    ("value", "pattern", "seen"),
    [
        (7, "000000", "000007"),
        (0.95, "0%", "95%"),
        (0.12345, "0.00%", "12.35%"),
        (-12000.5, '"¥"#,##0.00_);[Red](#,##0.00)', "-¥12,000.50"),
        (0.1 + 0.2, "General", "0.3"),
        (13812345678.0, "0.00E+00", "13812345678"),
        (datetime(2024, 3, 1), 'yyyy"年"m"月"d"日";@', "2024年3月1日"),
        (datetime(2024, 3, 1), "mm-dd-yy", "2024-03-01"),
    ],
)
def test_a_value_as_its_cell_shows_it(value, pattern, seen):
    assert shown(value, pattern) == seen


def test_merged_cells_chinese_dates_and_a_style_in_the_last_column(source):
    sheet = Workbook().active
    for row in (
        ["部门", "正文", "日期"],
        ["城管局", TEXTS[0], 45352],
        [None, TEXTS[1]],
        [None, None, "又及"],
    ):
        sheet.append(row)
    sheet.merge_cells("A2:A4")
    sheet.merge_cells("B3:B4")
    sheet["XFD2"].number_format = sheet["C2"].number_format = "0%"
    sheet["C2"]._style.numFmtId = 31
    found = source(saved(sheet.parent), "a.xlsx")
    assert [e.meta for e in load(found)] == [{"部门": "城管局", "日期": "2024年3月1日"}, {"部门": "城管局"}]
    assert max(len(row) for _name, rows in sheets(found) for _line, row in rows) == 3


def test_texts_in_a_zip_keep_their_file_names(source):
    found = load(source(zipped({"病历/张三.txt": "头痛\n三天"})))
    assert [e.meta for e in found] == [{"file": "病历/张三.txt"}] * 2


def test_word_lists_merged_cells_and_hidden_text(source):
    from docx import Document

    document = Document()
    for item in ("消防", "用电"):
        document.add_paragraph(item, "List Number").add_run("草稿").font.hidden = True
    cells = document.add_table(2, 2)
    cells.cell(0, 0).merge(cells.cell(1, 0)).text = "应急局"
    cells.cell(0, 1).text, cells.cell(1, 1).text = "张伟", "李娜"
    assert load(source(saved(document), "a.docx"))[0].text == "1. 消防\n2. 用电\n应急局\t张伟\n\t李娜"


def test_a_pdfs_lines_are_joined_without_its_margins():
    wrapped = [
        "青禾科技有限公司与中国科学技术大学在合肥",
        "市高新技术产业开发区共同建立了联合实验室",
        "并聘请主任。",
    ]
    pages = [
        f"青禾年报\n一、概况\n{wrapped[0]}\n{wrapped[1]}\n- 1 -",
        f"青禾年报\n{wrapped[2]}\n二、展望\n- 2 -",
    ]
    assert flowing_text(pages, Counter()) == f"一、概况\n{''.join(wrapped)}\n二、展望"
    english = ["Mira Holt joined the board of Alder", "Labs in May."]
    assert flowing_text(["\n".join(english)], Counter()) == " ".join(english)


def test_a_cover_sheet_and_many_remarks_are_no_documents(source):
    workbook = Workbook()
    workbook.active.append(["由热线系统导出"])
    sheet = workbook.create_sheet("工单")
    for row in [
        *(["经办", "王芳"],) * 5,
        ["序号", "部门", "反映内容", "渠道"],
        *([1, "城管", text, "电话"] for text in TEXTS),
    ]:
        sheet.append(row)
    assert [example.text for example in load(source(saved(workbook), "a.xlsx"))] == TEXTS


def test_words_layout_follows_its_text_through_cleaning_masking_and_passages(source):
    from docx import Document

    def drawn(example):
        return [(p["kind"], example.text[p["start"] : p["end"]]) for p in example.meta.get("layout", ())]

    document = Document()
    document.add_heading("安全  检查😀", 2)
    document.add_paragraph("先查消防。再查用电。", "List Number")
    cells = document.add_table(2, 2)
    cells.cell(0, 0).text, cells.cell(0, 1).text = "应急局。\n消防队", "张伟"
    cells.cell(1, 1).text = "李娜"
    (read,) = load(source(saved(document), "a.docx"))
    assert read.meta["layout"][0] == {"kind": "heading", "start": 0, "end": 7, "level": 2}
    example = Masker(["张伟", "row"]).mask(clean(read, Counter()), Counter())
    parts = [("heading", "安全检查😀"), ("item", "1."), ("row", "应急局。消防队\t**"), ("row", "\t李娜")]
    assert drawn(example) == parts
    assert [part for each in divide(example, passage_starts(example, 11)) for part in drawn(each)] == parts
    assert unite(divide(example, passage_starts(example, 3))).meta == example.meta
