"""Records that list their entities under any names are read right or questioned, and never misread."""

import random

import pytest

from extraction.errors import Refused
from extraction.formats.unread import Doubts
from extraction.spans import Span
from tests.extraction.formats.samples import TEXT, load, marked, refusal

ZH = [(TEXT, ["李雷/PER", "北京/LOC"])]
CORPORA = [
    (
        "",
        ["李雷", "韩梅梅", "𠮷田"],
        ["北京", "乌鲁木齐"],
        ["在", "昨天去了"],
        ["", "。", "开会。"],
        ["", "据说", "今天，"],
    ),
    (
        " ",
        ["Mira Holt", "Kim"],
        ["Perth", "New York"],
        ["left", "😀 flew to"],
        ["", ".", "in May ."],
        ["", "Then"],
    ),
]


def corpus(rng):
    blank, *choices = rng.choice(CORPORA)
    for _ in range(rng.choice([1, 3, 40])):
        person, place, verb, ending, opening = map(rng.choice, choices)
        text = blank.join(filter(None, [opening, person, verb, place, ending]))
        yield (
            text,
            [
                Span(text.index(w), text.index(w) + len(w), label)
                for w, label in ((person, "PER"), (place, "LOC"))
            ],
        )


def variant(rng, documents):
    """The same documents, with their fields renamed, nested and counted in another way."""
    text_key, list_key, *names = rng.sample(["aa", "bb", "cc", "dd", "ee", "ff", "gg", "hh"], 6)
    unit = rng.choice(["characters", "utf16", *(["tokens"] if " " in documents[0][0] else [])])
    base, included, quoted, nested, listed = (rng.random() < 0.5 for _ in range(5))
    order = rng.sample(range(3 + quoted), 3 + quoted)
    size = {
        "characters": len,
        "utf16": lambda s: len(s.encode("utf-16-le")) // 2,
        "tokens": lambda s: len(s.split()),
    }[unit]

    def item(text, span):
        values = [
            size(text[: span.start]) + base,
            size(text[: span.end]) + base - included,
            span.label,
            text[span.start : span.end],
        ]
        return [values[n] for n in order] if listed else {names[n]: values[n] for n in order}

    for text, spans in documents:
        items = [item(text, span) for span in spans]
        yield {text_key: text, list_key: {"in": items} if nested else items}


def test_a_renamed_nested_and_rebased_corpus_is_never_misread(source):
    right = 0
    for seed in range(200):
        rng = random.Random(seed)
        documents = list(corpus(rng))
        try:
            examples = load(found := source(list(variant(rng, documents))))
        except Refused:
            continue
        doubts = Doubts()
        for example in examples:
            doubts.see(example)
        if not doubts.questions(found.notes, trusted=True):
            assert [(e.text, e.entities) for e in examples] == documents, seed
            right += 1
    assert right > 140


@pytest.mark.parametrize(
    "content",
    [
        [
            {
                "originalText": TEXT,
                "entities": [
                    {"label_type": t, "overlap": 0, "start_pos": s, "end_pos": s + 2}
                    for s, t in ((0, "PER"), (3, "LOC"))
                ],
            }
        ],
        [{"text": TEXT, "label": [[0, 2, "PER", "李雷"], [3, 5, "LOC", "北京"]]}],
        [
            {
                "text": TEXT,
                "entity": [
                    {"entity": "北京", "entity_type": "LOC"},
                    {"entity": "李雷", "entity_type": "PER"},
                ],
            }
        ],
        [{"tokenized_text": ["李雷", "在", "北京"], "ner": [[0, 0, "PER"], [2, 2, "LOC"]]}],
        [{"classes": ["PER"], "annotations": [[TEXT, {"entities": [[0, 2, "PER"], [3, 5, "LOC"]]}], None]}],
        f"""text,found\n{TEXT},"[('李雷', 'PER', 0), ('北京', 'LOC', 3)]"\n""",
    ],
    ids=range(6),
)
def test_lists_of_entities(source, content):
    assert marked(source(content, "a.csv" if isinstance(content, str) else "a.json")) == ZH


@pytest.mark.parametrize(
    "content",
    [
        [{"text": TEXT, "relation": [{"tail": "北京", "relation": "位于", "head": "李雷"}]}],
        [
            {
                "text": TEXT,
                "spo_list": [
                    {
                        "h": {"name": "李雷", "pos": [0, 2]},
                        "t": {"name": "北京", "pos": [3, 5]},
                        "relation": "位于",
                    }
                ],
            }
        ],
        [
            {
                "text": TEXT,
                "events": [
                    {
                        "type": "X",
                        "trigger": "李雷",
                        "at": 0,
                        "args": [{"at": 3, "role": "位于", "word": "北京"}],
                    }
                ],
            }
        ],
        *(
            [
                {
                    "text": TEXT,
                    "entities": [{"start": s, "end": s + 2, "label": "X", "id": key(s)} for s in (3, 0)],
                    "relations": [link],
                }
            ]
            for key, link in (
                (lambda start: start + 1, {"id": 1, "to": 4, "from": 1, "type": "位于"}),
                ("T{}".format, {"arg1": "T0", "arg2": "T3", "label": "位于"}),
            )
        ),
        "sentence,relation,head,head_offset,tail,tail_offset\n" + f"{TEXT},位于,李雷,0,北京,3\n" * 2,
    ],
    ids=range(6),
)
def test_relations_and_events(source, content):
    (example,) = load(source(content, "a.csv" if isinstance(content, str) else "a.json"))
    assert [(head.start, label, tail.start) for head, label, tail in example.answer.triples()] == [
        (0, "位于", 3)
    ]


def test_where_two_readings_fit_it_asks_and_takes_the_answer(source):
    records = [{"body": TEXT, "marks": [{"from": 0, "to": 1, "type": "PER"}]}]
    assert "“ends=excluded” or as “ends=included”" in refusal(source(records)).explain()
    assert marked(source(records, mapping="ends=included")) == [(TEXT, ["李雷/PER"])]
    assert refusal(source(records, mapping="ends=yes")).code == "bad_mapping"


def test_a_mention_is_marked_in_each_place_and_a_missing_one_leaves_the_text_unlabelled(source):
    def record(text, *mentions):
        return {"text": text, "entities": [{"name": mention, "type": "X"} for mention in mentions]}

    found = source([record("北京大学在北京，北京很大", "北京", "北京大学")] * 5 + [record(TEXT, "南京")])
    assert ([span.start for span in load(found)[0].entities], load(found)[-1].labelled) == ([0, 5, 8], False)


def test_metadata_that_quotes_the_text_stays_metadata(source):
    assert load(source([{"text": TEXT, "authors": [{"name": "李雷", "role": "editor"}]}]))[0].entities == []
    assert load(source(f"n,text,人,地,类\n0,{TEXT},李雷,北京,新闻", "a.csv"))[0].entities == []


def test_a_mention_must_reach_its_stated_end(source):
    def record(place):
        marks = [(0, 2, "李雷", "PER"), (3, 5, place, "LOC")]
        return {
            "body": TEXT,
            "marks": [dict(zip(("start", "end", "w", "type"), m, strict=True)) for m in marks],
        }

    assert marked(source([record("北京")])) == ZH
    cut = record("北京") | {"body": TEXT + "市区"}
    cut["marks"][1]["end"] = 7
    assert refusal(source([record("北京"), cut])).code == "mention_mismatch"
    cmeee = {"text": TEXT, "entities": [{"start_idx": 0, "end_idx": 4, "type": "PER", "entity": "李雷"}]}
    assert refusal(source([cmeee])).code == "mention_mismatch"


def test_offsets_in_a_list_of_pieces_are_read_and_a_gap_is_never_trusted(source):
    def record(*points):
        return {
            "content": TEXT,
            "annotation": [{"label": ["PER"], "points": points, "attributes": {"否定": True}}],
        }

    name, place = {"start": 0, "end": 1, "text": "李雷"}, {"start": 3, "end": 4, "text": "北京"}
    whole, _other, broken = load(source([record(name), record(place), record(name, place)]))
    assert (whole.entities, whole.entities[0].attributes) == ([Span(0, 2, "PER")], {"否定": "true"})
    assert (whole.labelled, broken.labelled) == (True, False)


@pytest.mark.parametrize("own_names", [True, False])
@pytest.mark.parametrize("field", ["categories", "kind"])
def test_a_category_alone_is_no_answer_where_other_rows_have_entities(source, own_names, field):
    entity = {"start": 0, "end": 2} | ({"label": "PER"} if own_names else {"type": "PER", "w": "李雷"})
    bare, hints = {"text": "韩梅梅来了", field: ["新闻"]}, {"category_column": "kind" * (field == "kind")}
    found = load(source([bare, bare | {"text": TEXT, "entities": [entity]}], **hints))
    assert [(e.labelled, len(e.categories)) for e in found] == [(False, 1), (True, 1)]
    assert load(source([bare], **hints))[0].labelled


def test_each_of_an_items_labels_is_an_entity(source):
    marks = [
        {"start": 0, "w": "李雷", "types": ["PER", "AUTHOR"]},
        {"start": 3, "w": "北京", "types": ["LOC"]},
    ]
    assert marked(source([{"body": TEXT, "marks": marks}])) == [
        (TEXT, ["李雷/AUTHOR", "李雷/PER", "北京/LOC"])
    ]
