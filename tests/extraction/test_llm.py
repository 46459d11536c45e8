"""The prompt, the replies and the client, with no database. The servers are local mocks."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.errors import Refused
from extraction.llm.client import Chat, Endpoint
from extraction.llm.precision import with_precision
from extraction.llm.prompt import CategoryChoice, Prompt
from extraction.llm.replies import read_reply
from extraction.llm.suggester import CHARACTERS, Suggester
from extraction.quality.scores import score
from extraction.selection.suggestions import disagreements, merged
from extraction.spans import Answer, Category, Example, Relation, Span
from tools.mock_llm import MockLlm

PLACES = Prompt({"LOC": ""})
GOOD = json.dumps({"entities": [{"text": "合肥", "label": "LOC"}]})
MEDICAL = Prompt(
    entities={"症状": "病人的感受", "部位": ""},
    attributes={"症状": {"否定": ["是", "否"], "备注": []}},
    relations={"位于": ""},
    allowed={"位于": [("症状", "部位")]},
    categories=[CategoryChoice({"入院": "", "出院": ""}, multiple=False, required=True)],
    instructions="不标药物",
)


@pytest.fixture
def mock():
    with MockLlm(lambda text: json.loads(GOOD)).serving() as mock:
        yield mock


def ask(chat):
    return chat.complete(PLACES.messages(["在合肥"]), PLACES.schema(1))


def test_each_providers_refusal_is_met_once_and_remembered(mock):
    needs = {
        "": ({}, 0),
        "openai-reasoning": ({"temperature": None}, 1),
        "deepseek": ({"response_format": {"type": "json_object"}}, 1),
        "dashscope": ({"enable_thinking": False}, 1),
        "plain": ({"response_format": None}, 2),
    }
    for mock.provider, (changes, refused) in needs.items():
        chat, mock.asked = Chat(Endpoint(mock.url + "/", "m")), []
        assert ("合肥" in ask(chat).content, ask(chat).tokens) == (True, 100)
        assert (chat.changes, len(mock.asked)) == (changes, 2 + refused)
    ask(Chat(Endpoint(mock.url, "m", extra={"response_format": None, "top_k": 3})))
    assert mock.asked[-1].keys() == {"model", "messages", "temperature", "top_k"}


@pytest.mark.parametrize("statuses", [[401], [307], [400], [429, 500, 429], [200]])
def test_a_failure_gives_the_servers_reason_but_never_the_key(mock, statuses, monkeypatch):
    monkeypatch.setattr("urllib3.util.Retry.sleep", lambda *details: None)
    mock.replies += statuses
    with pytest.raises(Refused, match=f"HTTP {statuses[-1]}: Our reason, for Bearer …$"):
        ask(Chat(Endpoint(mock.url, "m", "sk-secret")))
    assert len(mock.asked) == len(statuses)


def test_json_is_found_in_a_fence_and_after_reasoning_but_not_inside_it():
    doubt = '<think>Maybe {"entities": []}?'
    for content in (f"```json\n{GOOD}\n```", f"{doubt}</think>\n{GOOD}", f"Sure {{so}}: {GOOD} Done."):
        assert read_reply(PLACES, ["在合肥"], content)[0].entities == [Span(1, 3, "LOC")]
    for content in (doubt, "Sorry", GOOD[:-2], '{"entities": 3}', '{"entities": [{"text": 1}]}', "{" * 9999):
        assert read_reply(PLACES, ["在合肥"], content) == [None]
    from_zero = {"results": [{"id": n} | json.loads(GOOD) for n in (0, 1)]}
    assert read_reply(PLACES, ["合肥", "在合肥"], json.dumps(from_zero)) == [None, None]


def test_attributes_relations_and_categories_go_out_and_come_back():
    denied, felt = (Span(at, at + 2, "症状", attributes={"否定": v}) for at, v in ((1, "是"), (7, "否")))
    example = Example("无疼痛，后腹部疼痛", [denied, Span(5, 7, "部位"), felt], [Relation(2, 1, "位于")])
    example.categories = [Category("入院")]
    for words in ("病人的感受", "否定: 是 | 否", "位于 (症状 → 部位)", "exactly one", "不标药物"):
        assert words in MEDICAL.system()
    reply = MEDICAL.written(example)
    reply["entities"][0]["attributes"] += [{"name": "否定", "value": "也许"}, {"name": "备注", "value": "\0"}]
    reply["relations"] += [
        {"head": "腹部", "tail": "疼痛", "label": "位于"},
        {"head": "头", "tail": "疼痛", "label": "位于"},
    ]
    reply["categories"] += ["出院", "别的"]
    work = Suggester(MEDICAL, {7: example.text})
    assert work.take(work.waiting.pop(), json.dumps(reply))
    ((_document, answer),) = work.finished
    assert answer == example.answer
    assert [span.attributes for span in answer.entities] == [{"否定": "是"}, {}, {"否定": "否"}]


_JSON = st.recursive(
    st.none() | st.integers(0, 2) | st.sampled_from(["疼痛", "症状", "位于", "入院", "否定", ""]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["text", "label", "attributes", "head", "tail", "name", "value", "id"]), inner
        )
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(["entities", "relations", "categories", "results"]), _JSON))
def test_a_reply_of_any_shape_gives_a_sound_answer_or_none(reply):
    (answer,) = read_reply(MEDICAL, ["无疼痛"], json.dumps(reply))
    assert answer is None or (set(answer.entities) <= {Span(1, 3, "症状")} and not answer.relations)


def test_long_texts_go_in_parts_short_ones_together_and_a_failed_one_again_alone():
    texts = {0: "😀青禾公司在合肥设厂。" * 200 + "长" * 1500, 1: "合肥", 2: "拒绝", 3: "去合肥"}
    named = [
        {"text": "合肥", "label": "LOC"},
        {"text": "火星", "label": "LOC"},
        {"text": "青禾", "label": "?"},
    ]
    work, sent = Suggester(PLACES, texts), []
    with suppress(IndexError):
        while question := work.waiting.popleft():
            sent.append([part.text for part in question.parts])
            rows = [{"id": n, "entities": named} for n, text in enumerate(sent[-1], 1) if text != "拒绝"]
            work.take(question, json.dumps({"results": rows}))
    assert (sent[-2][1:], sent[-1]) == (["合肥", "拒绝", "去合肥"], ["拒绝"])
    assert max(sum(map(len, parts)) for parts in sent) <= CHARACTERS
    found = {
        key: answer and [texts[key][s.start : s.end] for s in answer.entities]
        for key, answer in work.finished
    }
    assert found == {0: ["合肥"] * 200, 1: ["合肥"], 2: None, 3: ["合肥"]}


def test_measured_precision_beats_a_models_guess_and_the_guess_stays_a_choice():
    right, guess, other = Span(0, 2, "A"), Span(0, 3, "A", 0.52), Span(4, 5, "B")
    llm = Answer([right, other], [Relation(0, 1, "r")])
    scores = score([Example("文" * 5, [right])] * 50, [Example("文" * 5, [right, other])] * 50)
    assert [span.confidence for span in with_precision(llm, {}).entities] == [0.5, 0.5]
    llm = with_precision(llm, scores)
    assert [span.confidence for span in llm.entities] == [0.955, 0.045]
    shown = merged(Answer(), Answer([guess]), [], llm=llm)
    assert shown.triples() == {(right, "r", other)}
    assert [vars(each) for each in disagreements([guess], llm.entities, shown.entities)] == [
        {"start": 0, "end": 3, "model": [guess], "llm": [right]}
    ]
    assert disagreements([guess], llm.entities, [Span(1, 2, "B", source="rules")]) == []
