import pytest

from extraction.formats import Source, read
from tools.fuzz_readers import findings


def test_a_damaged_file_is_read_or_refused(tmp_path):
    assert list(findings(400, 1, tmp_path)) == []


@pytest.mark.parametrize(
    "content",
    [
        f"id,entity,label,start,end,attributes,context,text\n,李,PER,0,{'9' * 5000},,,李雷\n",
        "id,a\n1,2,李雷在北京工作了很久。\n",
    ],
    ids=["a huge offset", "a header that stops short"],
)
def test_what_fuzzing_found_gives_a_row_or_a_bad_line(tmp_path, content):
    (tmp_path / "a.csv").write_text(content, encoding="utf-8")
    assert list(read(Source(tmp_path / "a.csv")))
