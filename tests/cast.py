"""People who use the API, and the texts that they label."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from annotator.accounts.models import User
from annotator.accounts.services import new_token
from annotator.jobs.models import Job
from annotator.jobs.runner import run_job

RIGHT = [{"start": 0, "end": 2, "label": "ORG"}, {"start": 4, "end": 6, "label": "LOC"}]
WRONG = [{"start": 0, "end": 2, "label": "LOC"}]


def records(count, **fields):
    """Texts for which RIGHT is right."""
    return [{"id": f"n-{n}", "text": f"青禾位于合肥，第{n}条。"} | fields for n in range(count)]


def bare(entities):
    return [{name: entity[name] for name in ("start", "end", "label")} for entity in entities]


def run_queued_jobs():
    while job := Job.objects.filter(state="queued").order_by("id").first():
        run_job(job.pk)


class Person:
    """`client` is signed in, for pages. The other methods use a token; their paths start at the project."""

    def __init__(self, name, *, site_admin=False):
        self.user = User.objects.create(username=name, is_superuser=site_admin)
        self.api, self.client = APIClient(), APIClient()
        self.api.credentials(HTTP_AUTHORIZATION=f"Bearer {new_token(user=self.user)}")
        self.client.force_login(self.user)
        self.project = None

    def call(self, method, path, data=None, *, status=None, format="json"):
        url = f"/api/v1{path}" if path.startswith("/") else f"/api/v1/projects/{self.project.pk}/{path}"
        response = getattr(self.api, method)(url, data, format=format)
        assert response.status_code == status if status else response.status_code < 300, response.content
        if response.streaming:
            return b"".join(response.streaming_content).decode()
        return response.json() if response.content else None

    def get(self, path, **options):
        return self.call("get", path, **options)

    def post(self, path, data=None, **options):
        return self.call("post", path, data, **options)

    def upload(self, content, name="data.jsonl", *, use=None, may_stop=False, **fields):
        """Imports records or text, and gives the job once it has ended."""
        if not isinstance(content, str | bytes):
            content = "".join(json.dumps(record) + "\n" for record in content)
        file = SimpleUploadedFile(name, content if isinstance(content, bytes) else content.encode())
        job = self.post(
            "imports/", {"file": file} | fields | ({"as": use} if use else {}), format="multipart", status=202
        )
        run_queued_jobs()
        ended = self.get(f"/jobs/{job['id']}/")
        # A test whose set-up stopped to ask would go on without its documents.
        assert may_stop or (ended["error"] or {}).get("code") != "needs_confirmation", ended["error"]
        return ended

    def export(self, scope="accepted"):
        return [json.loads(line) for line in self.get(f"export/?format=jsonl&scope={scope}").split("\n")[:-1]]

    def next(self):
        return self.post("next/")

    def submit(self, task, entities=RIGHT, relations=(), **options):
        return self.post(
            f"/tasks/{task['id']}/submit/", {"entities": entities, "relations": list(relations)}, **options
        )

    def work(self, answer=RIGHT, *, only=None, limit=10_000):
        """Does tasks until none, or none with that purpose, comes. `answer` may be a function of the task."""
        done, task = [], self.next()
        while task and only in (None, task["purpose"]) and len(done) < limit:
            done.append(task)
            task = self.submit(task, answer(task) if callable(answer) else answer)["next"]
        return done
