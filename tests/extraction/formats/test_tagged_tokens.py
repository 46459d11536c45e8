"""Tokens with tags, in any spelling and layout; markup inside the text; and gzip."""

import gzip

import pytest

from extraction.formats import zips
from extraction.formats.unread import REPEATED
from tests.extraction.formats.samples import TEXT, load, marked, refusal, zipped

WORDS = ["Mira", "Holt", "left", "for", "Perth", "."]
TAGS = ["B-PER", "I-PER", "O", "O", "B-LOC", "O"]
EN = (" ".join(WORDS), ["Mira Holt/PER", "Perth/LOC"])
ZH = (TEXT, ["李雷/PER", "北京/LOC"])
ZH_TAGS = ["B-PER", "I-PER", "O", "B-LOC", "I-LOC"]
SPELLINGS = ["{0}-{1}", "{0}_{1}", "{1}-{0}", "{1}_{0}", "{1}"]


def lines(row, tags=TAGS):
    return "".join(
        row.format(n=n, word=w, tag=t) + "\n" for n, (w, t) in enumerate(zip(WORDS, tags, strict=True), 1)
    )


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{word} {tag}"),
        ("", "{tag}\t{word}"),
        ("-DOCSTART- -X- -X- O\n\n", "{word} NN B-NP {tag}"),
        ("#\tpaper\t[2020]\n", "{n}\t{word}\t{tag}\tO"),
        ("TOKEN\tNE-LIT\tNE-FINE\tMISC\n# id = 1\n", "{word}\t{tag}\t_\tNoSpaceAfter"),
        ("Word,Tag\n", "{word},{tag}"),
        ('"word";"label"\n', '"{word}";"{tag}"'),
    ],
)
def test_a_token_a_line(source, spelling, header, row):
    tags = [tag if tag == "O" else spelling.format(*tag.split("-")) for tag in TAGS]
    if "B-NP" in row and spelling == "{1}":
        row = row.replace("B-NP ", "")
    assert marked(source(header + lines(row, tags) + "\n" + lines(row, tags))) == [EN, EN]


def test_a_column_may_name_the_sentence(source):
    rows = lines(",{word},X,{tag}")
    assert marked(source(f"Sentence #,Word,POS,Tag\nS 1{rows}S 2{rows}", "a.csv")) == [EN, EN]
    spaced = rows.replace("\n", "\n\n")
    assert marked(source(f"Sentence #,Word,POS,Tag\nS 1{spaced}", "a.csv")) == [EN]
    assert marked(source(lines("7 {word} {tag}") + lines("8 {word} {tag}"))) == [EN, EN]


def test_conllu_with_a_contraction(source):
    rows = [
        ("1-2", "du", "_"),
        ("1", "de", "NER=O"),
        ("2", "le", "NER=O"),
        ("3", "Mans", "NER=B-LOC|SpaceAfter=No"),
    ]
    content = "# text = du Mans\n" + "".join(
        f"{n}\t{w}\t_\tX\t_\t_\t0\tdep\t_\t{misc}\n" for n, w, misc in rows
    )
    assert marked(source(content)) == [("du Mans", ["Mans/LOC"])]


def test_tag_columns_are_layers_unless_one_is_named(source):
    content = "Perth\tB-ORG\tB-LOC\ncouncil\tI-ORG\tO\nmet\tO\tO\n"
    assert marked(source(content))[0][1] == ["Perth/LOC", "Perth council/ORG"]
    assert marked(source(content, tag_columns="3"))[0][1] == ["Perth/LOC"]
    assert refusal(source(content, tag_columns="4")).code == "no_such_column"
    load(predicted := source(lines("{word} {tag} {tag}")))
    assert predicted.notes[REPEATED] == 2


def test_a_layer_that_starts_late_is_read(source):
    assert marked(source("a\tO\t_\n\n" * 2100 + "Perth\tO\tB-LOC\n"))[-1] == ("Perth", ["Perth/LOC"])


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_table_with_blood_groups_is_no_list_of_tokens(source, delimiter):
    content = "text,血型\n患者头痛三天，无发热。,O\n患者咳嗽一周，有痰。,A\n".replace(",", delimiter)
    assert [example.meta for example in load(source(content, "a.csv"))] == [{"血型": "O"}, {"血型": "A"}]


@pytest.mark.parametrize(
    "content",
    [
        [{"text": list(TEXT), "labels": ZH_TAGS}],
        [{"sent": TEXT, "bio": " ".join(ZH_TAGS)}],
        [{"pos": list("nnvnn"), "w": list(TEXT), "y": ZH_TAGS}],
        "text_a\tlabel\n" + "\x02".join(TEXT) + "\t" + "\x02".join(ZH_TAGS),
        f"{' '.join(TEXT)}\t{' '.join(ZH_TAGS)}",
        f'tokens,tags\n"{list(TEXT)}","{ZH_TAGS}"',
        zipped({"train/tags.txt": " ".join(ZH_TAGS), "train/sentences.txt": " ".join(TEXT)}),
        "{{PER:李雷}}在{{LOC:北京}}",
        "[@李雷#PER*]在[$北京#LOC*]",
        '<PER>李雷</PER>在<ENAMEX TYPE="LOC">北京</ENAMEX>',
        "李雷/PER 在/o 北京/LOC",
        " ".join(f"{character}/{tag}" for character, tag in zip(TEXT, ZH_TAGS, strict=True)),
        zipped({"a.txt": TEXT, "a.txt.ann": "[@李雷#PER*]在[@北京#LOC*]"}),
        gzip.compress("{{PER:李雷}}在{{LOC:北京}}".encode(), mtime=0),
    ],
    ids=range(14),
)
def test_lists_and_markup(source, content):
    assert marked(source(content)) == [ZH]


def test_tags_alone_ask_for_their_sentences(source):
    assert refusal(source(" ".join(ZH_TAGS))).code == "tags_without_tokens"
    short = {"a.words": f"{TEXT}\n{TEXT}", "a.tags": " ".join(ZH_TAGS)}
    assert refusal(source(zipped(short))).code == "tag_count"


def test_marks_nest_and_must_be_closed(source):
    assert marked(source("在<ORG><LOC>北京</LOC>A&amp;B</ORG><b>x</b>")) == [
        ("在北京A&B<b>x</b>", ["北京/LOC", "北京A&B/ORG"])
    ]
    assert (
        refusal(source("{{PER:李雷}}在\n{{LOC:北京")).explain().startswith("Line 2: “{{LOC:” has no partner")
    )


def test_parts_of_speech_give_names_only(source):
    found = source("19980101-01-001-001/m  李/nr  雷/nr  韩/nr  梅/nr  在/p  [北京/ns  大学/n]nt  [/w")
    assert marked(found) == [("李雷韩梅在北京大学[", ["李雷/nr", "韩梅/nr", "北京/ns", "北京大学/nt"])]
    assert load(found)[0].id == "19980101-01-001-001"


@pytest.mark.parametrize(
    "line", ["<p>李雷在<b>北京</b></p>", "docs/a docs/b", "and/or km/h", "Plan B-2 is O"]
)
def test_plain_text_stays_plain(source, line):
    assert marked(source(f"{line}\nA second line of text.")) == [(line, []), ("A second line of text.", [])]


def test_gzip_within_its_limit(source, monkeypatch):
    packed = gzip.compress(f"text,n\n{TEXT},1\n".encode())
    assert load(source(packed, "a.csv.gz"))[0].meta == {"n": "1"}
    assert load(source(zipped({"a.csv.gz": packed})))[0].text == TEXT
    assert refusal(source(packed[:-12], "a.csv.gz")).code == "damaged_file"
    monkeypatch.setattr(zips, "MAX_UNPACKED", 10)
    assert refusal(source(packed, "a.csv.gz")).code == "archive_too_large"
