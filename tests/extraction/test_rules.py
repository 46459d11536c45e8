import pytest
from hypothesis import given
from hypothesis import strategies as st

from extraction.errors import Refused
from extraction.formats import Source
from extraction.rules import automata
from extraction.rules.cues import Cue, Cues
from extraction.rules.matcher import LONG_LIST, Context, Matcher, Rule
from extraction.rules.ready_made import READY_MADE
from extraction.rules.term_files import read_term_file
from extraction.rules.terms import read_terms
from extraction.spans import Span
from extraction.text import fold


def wordings(rules, text):
    return [text[span.start : span.end] for span in Matcher(rules).find(text)]


@pytest.mark.parametrize("order", [1, -1])
def test_the_longest_term_wins_in_any_order(order):
    rules = [Rule("LOC", ["苏州"]), Rule("ORG", ["苏州大学"])][::order]
    assert Matcher(rules).find("苏州大学在苏州") == [Span(0, 4, "ORG"), Span(5, 7, "LOC")]


def test_latin_terms_match_whole_words():
    assert Matcher([Rule("LOC", ["Rome"])]).find("Rome ships Romex wire，去Rome了") == [
        Span(0, 4, "LOC"),
        Span(23, 27, "LOC"),
    ]


def test_folding_keeps_offsets():
    assert Matcher([Rule("LOC", ["Rome"], fold=True)]).find("İzmir to ＲOME") == [Span(9, 13, "LOC")]
    assert wordings([Rule("LOC", ["Rome"])], "to ROME") == []


def test_folding_keeps_the_length_of_every_character():
    everything = "".join(map(chr, range(0x110000)))
    assert len(fold(everything)) == len(everything)


@given(st.lists(st.text("北京大𠮷", min_size=1, max_size=4), max_size=6), st.text("北京大𠮷", max_size=25))
def test_matches_equal_a_plain_leftmost_longest_scan(terms, text):
    expected, at = [], 0
    while at < len(text):
        longest = max((len(term) for term in terms if text.startswith(term, at)), default=0)
        expected += [Span(at, at + longest, "X")] * bool(longest)
        at += longest or 1
    assert Matcher([Rule("X", terms)]).find(text) == expected


@pytest.mark.parametrize(
    ("context", "confidences"),
    [
        (Context(require_before=("未见",)), [0.9]),
        (Context(require_after=("影",)), [0.9]),
        (Context(forbid_before=("未见",), forbid_after=("影",)), []),
        (Context(weaken_before=("未见",)), [0.5, 0.9]),
        (Context(weaken_after=("影",)), [0.9, 0.5]),
    ],
)
def test_context(context, confidences):
    found = Matcher([Rule("X", ["结节"], context=context)]).find("未见结节，右肺结节影")
    assert [span.confidence for span in found] == confidences


def test_a_context_word_is_a_whole_word():
    assert wordings([Rule("X", ["pain"], context=Context(forbid_before=("no",)))], "no pain, piano pain") == [
        "pain"
    ]


def test_a_stop_list_hides_what_is_inside_it():
    assert wordings(
        [Rule("LOC", ["北京", "南京"]), Rule("", ["北京烤鸭", "南京"])], "在北京吃北京烤鸭，去南京"
    ) == ["北京"]


def test_a_pattern_counts_code_points_and_may_name_its_entity():
    assert Matcher([Rule("X", pattern=r"故障码 ?(?P<entity>E\d+)")]).find("😀故障码 E05。") == [
        Span(5, 8, "X")
    ]


def test_a_pattern_that_would_backtrack_for_ever_ends():
    assert wordings([Rule("X", pattern="(a+)+$")], "a" * 5000 + "!") == []


@pytest.mark.parametrize("pattern", ["(", r"(a)\1", "(?<=a)b"])
def test_unusable_patterns_are_refused(pattern):
    with pytest.raises(Refused, match="cannot be used"):
        Matcher([Rule("X", pattern=pattern)])


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        (
            "date",
            [
                "2024年3月15日",
                "二〇二五年十二月",
                "１２月３１日",
                "2025-07-01",
                "31/12/2024",
                "March 5, 2021",
                "5 May 2020",
                "June 2019",
            ],
        ),
        (
            "amount",
            ["3.5亿元", "人民币壹万贰仟元整", "30多万元", "¥1,200.50", "$3 million", "USD 40", "12 euros"],
        ),
        ("id", ["11010519491231002X", "91350100M000100Y43", "078-05-1120"]),
        ("phone", ["138 0013 8000", "010-12345678", "(212) 555-0100"]),
        ("code", ["E05", "ＲＴＸ４０９０", "KFR-35GW/BP3"]),
    ],
)
def test_ready_made_patterns(key, expected):
    assert (
        wordings([Rule("X", pattern=READY_MADE[key].pattern, fold=True)], "；有".join(expected)) == expected
    )


def test_all_of_thuocl_loads_and_matches(real_data):
    lists = {
        path.stem: read_terms(Source(path).lines()) for path in sorted((real_data / "thuocl").glob("*.txt"))
    }
    assert len(set().union(*lists.values())) == 156_289
    matcher = Matcher([Rule(name, terms) for name, terms in lists.items()])
    assert all(matcher.find(terms[0])[0].end == len(terms[0]) for terms in lists.values())


def test_a_change_to_a_short_list_does_not_build_the_long_ones_again(monkeypatch):
    long = Rule("LOC", [f"第{number}区" for number in range(LONG_LIST)])
    before = Matcher([long, Rule("ORG", ["青禾"])])
    built, build = [], automata.Automaton
    monkeypatch.setattr(
        automata, "Automaton", lambda lists, folds: built.append(lists) or build(lists, folds)
    )
    after = Matcher([Rule("ORG", ["青禾", "第7区"]), long])
    assert built == [[["青禾", "第7区"]]]
    assert [span.label for span in before.find("青禾在第7区和第8区")] == ["ORG", "LOC", "LOC"]
    assert [span.label for span in after.find("青禾在第7区和第8区")] == ["ORG", "ORG", "LOC"]


@pytest.mark.parametrize(
    ("pattern", "context", "text", "found"),
    [
        (
            r"\p{Han}{2,3}",
            Context(require_before=("否认",)),
            "否认糖尿病，患者否认 高血压",
            ["糖尿病", "高血压"],
        ),
        (r"[\u4e00-\u9fa5]+", Context(require_after=("术",)), "😀，阑尾切除术后", ["阑尾切除"]),
        (r"\p{Han}+", Context(require_before=("否认",), require_after=("史",)), "否认肝炎史", ["肝炎"]),
        (r"^\p{Han}+", Context(require_before=("否认",)), "否认肝炎", []),
        (r"\\u4e00", None, r"一 \u4e00", [r"\u4e00"]),
    ],
)
def test_a_pattern_leaves_its_context_alone(pattern, context, text, found):
    assert wordings([Rule("X", pattern=pattern, context=context)], text) == found


def test_only_look_around_gets_advice_on_look_around():
    for pattern, advised in (("(?<=a)b", True), ("[a", False)):
        with pytest.raises(Refused) as caught:
            Matcher([Rule("X", pattern=pattern)])
        assert ("Look-around" in str(caught.value)) == advised


def test_a_stop_entry_hides_what_is_inside_it_though_another_hit_overlaps_it():
    rules = [Rule("LOC", ["南京市", "长江"]), Rule("", ["市长江大桥"])]
    assert wordings(rules, "南京市长江大桥在长江上") == ["南京市", "长江"]
    assert [span.start for span in Matcher(rules).find("南京市长江大桥在长江上")] == [0, 8]


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("无发热、咳嗽及呕吐", "发热 咳嗽 呕吐"),
        ("无明显发热，咳嗽三天", "发热"),
        ("否认发热病史、盗汗、呕吐", "发热 呕吐"),
        ("无发热但有咳嗽、呕吐", "发热"),
        ("无诱因出现发热、咳嗽", ""),
        ("询问有无发热", ""),
        ("无菌炎、发热", ""),
        ("发热，咳嗽、呕吐均为阴性", "咳嗽 呕吐"),
        ("denies any fever, chills or cough but has rash", "fever cough"),
    ],
)
def test_a_cue_reaches_along_a_list_and_no_further(text, negated):
    spans = Matcher([Rule("S", ["发热", "咳嗽", "呕吐", "无菌炎", "fever", "cough", "rash"])]).find(text)
    before = Cue(Rule("", ["无", "否认", "denies"]), {"否定": "是"}, {"S"})
    after = Cue(Rule("", ["阴性"]), {"否定": "是"}, {"S"}, follows=True)
    found = Cues([before, after], [Rule("", ["有无"])]).apply(text, spans)
    assert [
        text[s.start : s.end] for s in found if s.attribute_confidence == {"否定": 0.9}
    ] == negated.split()


def test_a_question_is_no_cue():
    cues = Cues([Cue(Rule("", ["无"]), {"否定": "是"}, {"S"})])
    assert [cues.apply(text, [Span(2, 4, "S")])[0].attributes for text in ("有无发热", "并无发热")] == [
        {},
        {"否定": "是"},
    ]


def test_a_cue_leaves_a_given_value_and_a_surer_models():
    cues = Cues([Cue(Rule("", ["无"]), {"否定": "是"}, {"S"})])
    spans = [Span(1, 3, "S", None, "", {"否定": "否"}, sure) for sure in ({}, {"否定": 0.99}, {"否定": 0.6})]
    assert [cues.apply("无发热", [span])[0].attributes["否定"] for span in spans] == ["否", "否", "是"]


@pytest.mark.parametrize(
    ("content", "codes"),
    [
        ("```text\n高血压\n糖尿病\n```\n", []),
        ("```csv\n高血压,12\n糖尿病,3\n```\n", []),
        ("序号,名称,疾病编码\n1,高血压,401\n2,糖尿病,250", ["401", "250"]),
        ("高血压\tI10.x00\n糖尿病\tE14.900", ["I10.x00", "E14.900"]),
    ],
)
def test_a_lists_codes_are_read_and_its_fence_is_not(tmp_path, content, codes):
    (tmp_path / "a.txt").write_text(content, encoding="utf-8")
    terms = read_term_file(source := Source(tmp_path / "a.txt"))
    assert (terms, list(source.seen["codes"].values())) == (["高血压", "糖尿病"], codes)
