"""A team project with one of everything, marked so that a leak shows, and the ids that its routes take."""

import io
import json
from zipfile import ZipFile

from django.core.files.base import ContentFile

from annotator.exchange.imports.pipeline import keep_upload
from annotator.learning.models import LlmEndpoint, LlmSetup, LlmTry
from annotator.projects.models import Project
from annotator.quality.models import Fix
from annotator.workflow.models import Correction
from extraction.quality.scores import score
from tests.cast import RIGHT, WRONG, run_queued_jobs
from tools.live import ROOT

MARKUP = "<xss>"
GOLD = "鹦鹉螺号停在舟山"


def model_zip():
    packed = io.BytesIO()
    with ZipFile(max((ROOT / "tests/releases").glob("*/backup.zip"))) as backup, ZipFile(packed, "w") as out:
        for name in backup.namelist():
            if name.startswith("files/models/"):
                out.writestr(name, backup.read(name))
    return ContentFile(packed.getvalue(), "model.zip")


def build(root, name, admin, lead, annotator, colleague):
    """Every text, and every other thing that people wrote, holds `name` and MARKUP."""
    words = f"{name}{MARKUP}"
    body = {
        "name": words,
        "mode": "team",
        "labels": ["ORG", "LOC", words],
        "settings": {"pilot_required": False},
    }
    project = root.project = Project.objects.get(pk=root.post("/projects/", body)["id"])
    root.call("patch", "", {"description": words})
    for person, role in (
        (admin, "admin"),
        (lead, "lead"),
        (annotator, "annotator"),
        (colleague, "annotator"),
    ):
        root.post("members/", {"username": person.user.username, "role": role})
        person.project = project

    def texts(part, **fields):
        return [
            {"id": f"{part}{n}{words}", "text": f"青禾位于合肥{words}{part}{n}", "meta": {words: words}}
            | fields
            for n in range(2)
        ]

    lead.upload(texts("甲", entities=RIGHT), f"{words}.jsonl", use="annotations")
    lead.upload(texts("乙"), f"{words}.jsonl")
    admin.upload([{"text": GOLD, "entities": RIGHT}], use="annotations", split="gold")
    admin.upload([{"text": GOLD, "entities": [{"start": 0, "end": 99, "label": GOLD}]}], split="gold")
    lead.post("guideline/", {"text": f"# {words}\n[x](javascript:alert(1))", "summary": words})
    accepted = project.documents.filter(status="accepted", split="pool").earliest("id")
    project.hard_cases.create(document=accepted, annotation=accepted.final, note=words, author=lead.user)
    lead.post("rules/", {"label": words, "pattern": words, "name": words})
    batch = lead.post("batches/", {"size": 2})
    annotator.work(), colleague.work(), lead.work(WRONG, limit=1)
    export = lead.post("exports/", {"scope": "all"})
    lead.post("snapshots/")
    admin.post("models/", {"file": model_zip()}, format="multipart")
    admin.post("recipes/", {"name": "ours", "options": {}})
    run_queued_jobs()
    webhook = root.post("webhooks/", {"url": f"http://127.0.0.1:9/{words}"})
    upload = keep_upload(
        project, lead.user, ContentFile(json.dumps({"text": words}).encode(), f"{words}.jsonl")
    )
    correction = Correction.objects.filter(task__project=project, author=annotator.user).earliest("id")
    endpoint = LlmEndpoint.objects.create(url="http://", model=MARKUP)  # no host, so testing it calls nobody
    LlmSetup.objects.create(project=project, endpoint=endpoint, instructions=words)
    prompt = project.llm_prompts.create(model=MARKUP, instructions=words, covered=[])
    answers = [[pk, None] for pk in project.documents.values_list("pk", flat=True)]
    tried = LlmTry.objects.create(
        prompt=prompt, on_dev=False, scores=score([], []), answers=answers, tokens=0, cached=0
    )
    ids = {
        "endpoint_id": endpoint.pk,
        "try_id": tried.pk,
        "project_id": project.pk,
        "batch_id": batch["id"],
        "case_id": project.hard_cases.get().pk,
        "correction_id": correction.pk,
        "document_id": accepted.pk,
        "fix_id": Fix.objects.create(project=project, wording=words, revisions=[], author=lead.user).pk,
        "import_id": accepted.origin_id,
        "import_job": accepted.origin.job_id,
        "job_id": export["id"],
        "label_id": project.labels.get(name=words).pk,
        "member_id": project.members.get(user=colleague.user).pk,
        "rule_id": project.rules.get().pk,
        "set_id": project.batches.create(number=9, kind="questions", size=0, settings={}).pk,
        "task_id": project.tasks.filter(holder=annotator.user).earliest("id").pk,
        "token_id": annotator.user.tokens.earliest("id").pk,
        "upload_id": upload.pk,
        "user_id": colleague.user.pk,
        "webhook_id": webhook["id"],
    }
    return ids | {
        "number": 1,
        "other": 1,
        "name": "ours",
        "action": "cancel",
        "key": "x",
        "uidb64": "x",
        "token": "x",
    }
