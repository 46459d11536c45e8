import io
import json
import shutil
from collections import Counter
from contextlib import redirect_stdout, suppress
from dataclasses import replace

import pytest

from annotator.learning.active import quick_learner
from annotator.learning.schedule import Schedule
from annotator.learning.training import retrain
from annotator.projects.models import Project
from extraction.__main__ import main
from extraction.demo import demo_examples
from extraction.errors import Refused
from extraction.formats import jsonl
from extraction.models.recipe import Recipe
from extraction.models.training.data import TrainingData
from extraction.models.training.pipeline import train
from extraction.records import dump_span
from tests.cast import run_queued_jobs

EXAMPLES = demo_examples()


class Lab:
    """A person's project with the demo's texts, and ways to move it along."""

    TEXT = "青禾科技宣布将在合肥建设新的研发中心，预计投资3.5亿元。"

    def __init__(self, person, model_zip):
        self.person, self._zip = person, model_zip
        for label in person.get("labels/")["results"]:
            person.call("delete", f"labels/{label['id']}/")
        for name in sorted({span.label for example in EXAMPLES for span in example.entities}):
            person.post("labels/", {"name": name})

    @property
    def project(self):
        return Project.objects.get(pk=self.person.project.pk)

    def fill(self, labelled=100, unlabelled=100):
        rest = [replace(example, entities=(), labelled=False) for example in EXAMPLES[labelled:][:unlabelled]]
        content = b"".join(jsonl.write([*EXAMPLES[:labelled], *rest], Counter()))
        self.person.upload(content, use="annotations" if labelled else "text")
        return self

    def set(self, **settings):
        self.person.call("patch", "", {"settings": settings})

    def finish(self, job):
        run_queued_jobs()
        return self.person.get(f"/jobs/{job['id']}/")

    def run(self, path, data=None):
        job = self.finish(self.person.post(path, data, status=202))
        assert job["state"] == "done", job["error"]
        return job["result"]

    def upload(self, path=None):
        with (path or self._zip).open("rb") as file:
            return self.finish(self.person.post("models/", {"file": file}, format="multipart", status=202))

    def serve(self):
        """A half-trained model, which is unsure of much, without the wait for a retrain."""
        self.person.post(f"models/{self.upload()['result']['model']}/promote/")
        run_queued_jobs()
        return self

    def tick(self):
        Schedule().look()
        run_queued_jobs()

    @staticmethod
    def truth(task):
        (example,) = [example for example in EXAMPLES if example.text == task["document"]["text"]]
        return [dump_span(span) for span in example.entities]


@pytest.fixture(scope="session")
def model_zip(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    recipe = Recipe(encoder=str(tiny_encoder), min_steps=100, encoder_rate=5e-4, head_rate=5e-3)
    train(TrainingData(EXAMPLES[300:330], EXAMPLES[330:]), recipe).save(folder / "model")
    return type(folder)(shutil.make_archive(folder / "packed", "zip", folder, "model"))


@pytest.fixture(autouse=True)
def tiny(settings, tiny_encoder):
    settings.ENCODER = str(tiny_encoder)
    quick_learner._fitted.clear()  # ids come again after a test's rollback


@pytest.fixture
def in_process(monkeypatch):
    """Runs the trainer's command here, which saves starting torch again."""

    def events_of(name, arguments):
        with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
            main([name, *arguments, "--events"])
        for event in map(json.loads, printed.getvalue().splitlines()):
            if "error" in event:
                raise Refused.from_json(event["error"])
            yield event

    monkeypatch.setattr(retrain, "events_of", events_of)


@pytest.fixture
def lab(solo, model_zip):
    return Lab(solo, model_zip)


@pytest.fixture
def team_lab(team, model_zip):
    return Lab(team.admin, model_zip)
