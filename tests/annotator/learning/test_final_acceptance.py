from annotator.learning.models import ModelVersion
from annotator.quality.models import FinalAcceptance
from extraction.quality.scores import Tally
from tests.annotator.helpers import page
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
    assert "passed the final test" in page(person, "quality/gold/")


def test_entities_and_categories_must_each_meet_the_target():
    def passes(entities, categories):
        scores = {"strict": entities.to_json(), "categories": categories.to_json()}
        return FinalAcceptance(target=0.8, scores=scores).passed

    good, poor = Tally(95, 100, 100), Tally(5, 10, 10)
    assert (passes(good, poor), passes(poor, good)) == (False, False)
    assert (passes(good, good), passes(Tally(), good)) == (True, True)
