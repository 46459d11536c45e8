"""`python -m tools.fuzz_readers`: damage good files at random. A reader may refuse one, and do nothing worse."""

import io
import json
import logging
import random
import signal
import sys
import tempfile
import traceback
import warnings
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import docx
import openpyxl

from extraction.errors import Refused
from extraction.formats import FORMATS, WRITERS, Source, read, writer_for
from extraction.rules.prodigy import read_patterns
from extraction.rules.term_files import read_term_file
from extraction.spans import Category, Example, Relation, Span

TEXT = "李雷在北京"
_OTHERS = {
    "cluener": {"text": TEXT, "label": {"PER": {"李雷": [[0, 1]]}}},
    "cmeee": [{"text": TEXT, "entities": [{"start_idx": 0, "end_idx": 1, "type": "PER", "entity": "李雷"}]}],
    "spert": [
        {
            "tokens": ["Li", "in", "Oslo"],
            "entities": [{"type": "PER", "start": 0, "end": 1}],
            "relations": [{"type": "r", "head": 0, "tail": 0}],
        }
    ],
    "uie": {"content": TEXT, "prompt": "PER", "result_list": [{"text": "李雷", "start": 0, "end": 2}]},
    "prodigy": {
        "text": TEXT,
        "answer": "accept",
        "spans": [{"start": 0, "end": 2, "label": "PER"}],
        "relations": [
            {"head_span": {"start": 0, "end": 2}, "child_span": {"start": 0, "end": 2}, "label": "r"}
        ],
    },
    "linked": {
        "body": TEXT,
        "marks": [{"id": "a", "at": 0, "word": "李雷", "type": "PER"}],
        "links": [{"from": "a", "to": "a", "type": "r"}],
    },
    "patterns": {"label": "PER", "pattern": [{"lower": "li"}, {"lower": "lei"}]},
}
_WEBANNO = (
    "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.Name|value|ROLE_a.Name:to_a.Link|a.Name\n#T_RL=a.Rel|label|BT_a.Name\n\n"
    "#Text=Li Oslo\n1-1\t0-2\tLi\tPER[1]\tin[1]\t1-2\t_\t_\t\n1-2\t3-7\tOslo\tLOC\t*\t*\tat\t1-1[1_0]\t\n"
)
_XMI = (
    '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:c="c.ecore"><c:Link xmi:id="4" role="in" target="2"/>'
    '<c:Name xmi:id="2" sofa="1" begin="0" end="2" value="PER" to="4"/><c:Sofa xmi:id="1" sofaString="Li Oslo"/>'
    '<c:Rel xmi:id="3" sofa="1" Governor="2" Dependent="2"/></xmi:XMI>'
)
_PDF = (
    b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    b"3 0 obj<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>>>"
    b"endobj\n4 0 obj<</Length 23>>stream\nBT /F 9 Tf (Oslo) Tj ET\nendstream endobj\n"
    b"trailer<</Root 1 0 R>>\nstartxref\n0\n%%EOF"
)
_VALUES: list[Any] = [
    None,
    True,
    -1,
    0,
    3,
    2**70,
    1.5,
    "",
    " ",
    "x",
    "\0",
    "\ud800",
    "²",
    [],
    {},
    [[]],
    [None],
    [{}],
    {"a": []},
]
_BYTES = [
    b"",
    b"\0",
    b"\xff",
    b"\n",
    b"\r",
    b"\t",
    b" ",
    b",",
    b";",
    b'"',
    b"-",
    b"[" * 1200,
    b"9" * 5000,
    "²".encode(),
]
SECONDS = 10  # for one small file


def _saved(document: Any) -> bytes:
    document.save(file := io.BytesIO())
    return file.getvalue()


def seeds() -> dict[str, bytes]:
    spans = [Span(0, 2, "PER"), Span(3, 5, "LOC")]
    examples = [
        Example(text, spans, [Relation(0, 1, "位于")], meta={"a": 1}, categories=[Category("新闻")])
        for text in (TEXT, "韩梅去上海 😀 ok")
    ]
    found = {
        f"{name}.{f.extension}": b"".join(writer_for(name)(examples, Counter()))
        for name, f in WRITERS.items()
    }
    found |= {f"{name}.json": json.dumps(record).encode() for name, record in _OTHERS.items()}
    book, letter = openpyxl.Workbook(), docx.Document()
    for row in (["id", "text"], [1, TEXT]):
        book.worksheets[0].append(row)
    letter.add_paragraph(TEXT)
    letter.add_table(1, 1).cell(0, 0).text = TEXT
    found |= {"a.xlsx": _saved(book), "a.docx": _saved(letter), "a.pdf": _PDF}
    return found | {
        "a.tsv": _WEBANNO.encode(),
        "a.xmi": _XMI.encode(),
        "a.csv": f'id,text\n1,"{TEXT}"\n'.encode("gb18030"),
        "a.txt": f"{TEXT}\n北京 3 ns\n".encode("utf-16"),
    }


def _changed(value: Any, rng: random.Random) -> Any:
    if not value or not isinstance(value, dict | list) or rng.random() < 0.12:
        return rng.choice(_VALUES)
    key: Any = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
    if rng.random() < 0.12:
        del value[key]
    else:
        value[key] = _changed(value[key], rng)
    return value


def damaged(content: bytes, rng: random.Random) -> bytes:
    """In an archive's member, in JSON's structure, or in the bytes."""
    if rng.random() < 0.7 and is_zipfile(io.BytesIO(content)):
        with ZipFile(io.BytesIO(content)) as archive, ZipFile(out := io.BytesIO(), "w") as copy:
            chosen = rng.choice(archive.namelist())
            for name in archive.namelist():
                copy.writestr(
                    name, damaged(archive.read(name), rng) if name == chosen else archive.read(name)
                )
        return out.getvalue()
    for parts in ([content], content.splitlines()) if rng.random() < 0.75 else ():
        with suppress(ValueError, IndexError):
            at = rng.randrange(len(parts))
            parts[at] = json.dumps(_changed(json.loads(parts[at]), rng)).encode()
            return b"\n".join(parts)
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(content))
        piece = rng.choice([rng.choice(_BYTES), rng.randbytes(1), content[rng.randint(0, at) : at][:40]])
        content = content[:at] + piece + content[at + rng.choice([0, 1, 1, 4, 30]) :]
    return content


def _read_documents(name: str, source: Source) -> None:
    for row in read(source, name):
        if isinstance(row, Example):
            assert all(0 <= span.start < span.end <= len(row.text) for span in row.entities)
            assert all(
                0 <= end < len(row.entities) for link in row.relations for end in (link.head, link.tail)
            )
            assert b"\0" not in row.text.encode()


def _too_slow(*details: object) -> None:
    raise TimeoutError


def findings(count: int, seed: int, folder: Path) -> Iterator[str]:
    """One for each place that fails. Its file is left in `folder`."""
    rng, good, places = random.Random(seed), list(seeds().items()), set()
    for number in range(count):
        name, content = rng.choice(good)
        (path := folder / f"{number}-{name}").write_bytes(damaged(content, rng))
        readers: list[Callable[[Source], object]] = [partial(_read_documents, "")] * 7
        readers += [partial(_read_documents, rng.choice(list(FORMATS)))] * 2
        reader = read_patterns if "patterns" in name else rng.choice([*readers, read_term_file])
        before = signal.signal(signal.SIGVTALRM, _too_slow)
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
        try:
            with suppress(Refused):
                reader(Source(path))
        except Exception as error:
            ours = [
                frame for frame in traceback.extract_tb(error.__traceback__) if "extraction" in frame.filename
            ]
            place = (
                f"{type(error).__name__} at {ours[-1].filename}:{ours[-1].lineno}" if ours else repr(error)
            )
            if place not in places:
                places.add(place)
                yield f"{place}, on {path}"
                continue
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, before)
        path.unlink()


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=30_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    logging.disable()
    warnings.simplefilter("ignore")
    failed = 0
    for finding in findings(options.files, options.seed, Path(tempfile.mkdtemp(prefix="quandian-fuzz-"))):
        failed += 1
        print(finding, flush=True)
    print(f"{options.files} files, {failed} findings")
    sys.exit(bool(failed))
