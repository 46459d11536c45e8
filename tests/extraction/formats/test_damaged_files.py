import io
from zipfile import ZipFile

from openpyxl import Workbook

from tests.extraction.formats.samples import TEXT, refusal, zipped


def test_a_zip_that_has_lost_its_middle(source):
    whole = zipped({"a.txt": TEXT * 50, "b.txt": TEXT})
    assert refusal(source(whole[:10] + whole[30:], "a.zip")).code == "damaged_file"


def test_a_sheet_with_an_attribute_that_openpyxl_does_not_expect(source):
    workbook = Workbook()
    workbook.active.append([TEXT])
    workbook.save(content := io.BytesIO())
    with ZipFile(content) as archive:
        parts = {
            name: archive.read(name).replace(b"<pageMargins left", b"<pageMargins lift")
            for name in archive.namelist()
        }
    assert refusal(source(zipped(parts), "a.xlsx")).code == "damaged_file"
