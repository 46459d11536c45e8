from annotator.learning.models import ModelVersion
from tests.cast import run_queued_jobs


def test_a_real_model_is_scored_on_the_sealed_gold_set(lab):
    person = lab.fill(labelled=0, unlabelled=30).person
    size = person.post("batches/", {"size": 5, "kind": "gold"})["size"]
    lab.upload()
    entities = sum(len(lab.truth(task)) for task in person.work(lab.truth, limit=size))
    person.post("gold/seal/")
    person.post("gold/final-acceptances/", {"version": ModelVersion.objects.get().number, "target": 0.01})
    run_queued_jobs()
    (trial,) = person.get("gold/final-acceptances/")["results"]
    assert (trial["scores"]["documents"], trial["scores"]["strict"]["expected"]) == (size, entities)
    assert (trial["passed"], trial["uploaded"]) == (True, True)
