import pytest

keys = pytest.mark.parametrize("key", ["2023", 'q"k', "a.b", "a__b", "来源", "$[0]"])


@keys
def test_any_key_matches_in_search_and_in_batches(team, key):
    team.lead.upload([{"text": "甲", "meta": {key: 7}}, {"text": "乙", "meta": {key: "8"}}])
    assert [r["text"] for r in team.lead.call("get", "documents/", {"meta": f"{key}=7"})["results"]] == ["甲"]
    assert team.lead.post("batches/", {"size": 9, "where": {key: "8"}})["size"] == 1


@keys
def test_any_key_holds_a_gold_documents_group(solo, key):
    solo.call("patch", "", {"settings": {"group_key": key}})
    solo.upload([{"text": "同组的文本", "meta": {key: 1}}, {"text": "别组的文本", "meta": {key: 2}}])
    solo.upload([{"text": "鹦鹉螺", "meta": {key: "1"}}], split="gold")
    assert [record["text"] for record in solo.export("all")] == ["别组的文本"]


def test_a_long_number_keeps_its_digits(solo):
    solo.upload([{"text": "甲", "meta": {"iccid": 89860012345678901234}}])
    assert solo.export("all")[0]["meta"] == {"iccid": 89860012345678901234}
    assert "89860012345678901234" in solo.get("export/?scope=all&format=doccano")


def test_metadata_that_is_too_deep_or_too_large_is_refused(solo):
    deep = '{"text": "甲", "meta": ' + '{"a": ' * 253 + "1" + "}" * 254
    assert "nested" in str(solo.upload(deep)["error"])
    assert "limit" in str(solo.upload([{"text": "甲", "meta": {"a": "x" * 2_000_000}}])["error"])
