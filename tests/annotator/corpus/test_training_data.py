import json

from django.core.files.storage import default_storage

from annotator.corpus.splits.model_input import take_snapshot
from tests.annotator.gold_texts import NEAR, OTHER, SECRET, fresh
from tests.cast import RIGHT


def test_a_retrain_does_not_read_near_duplicates_of_dev(solo):
    solo.upload([{"text": SECRET, "entities": RIGHT}], use="annotations", split="dev")
    solo.upload([{"text": t, "entities": RIGHT, "split": "pool"} for t in [*NEAR, OTHER]], use="annotations")
    snapshot = take_snapshot(fresh(solo))
    with default_storage.open(snapshot.file) as file:
        assert [json.loads(line)["text"] for line in file] == [OTHER, SECRET]
    assert (snapshot.counts["near_dev"], len(solo.export())) == (3, 5)
