"""Turn question sets into batches, and note which pool documents a model has read."""

from django.db import migrations
from django.db.models import F, Max, Q

KINDS = ("boundary", "label", "attribute", "missed", "spurious", "relation")


def counts_of(verdict):
    checked, errors = verdict["checked"], verdict["errors"]
    check = dict.fromkeys(["relations", "relation_errors", "guideline_faults", "appeals_upheld"], 0)
    check |= {"sample": checked, "checked": checked, "entities": checked, "errors": errors, "authors": []}
    check |= {"kinds": dict.fromkeys(KINDS, 0), "rate": errors / checked if checked else None, "interval": None}
    agreement = {"f1": None, "matched": 0, "entities": [0, 0], "documents": 0, "interval": None}
    return {"agreement": agreement, "spot_check": check, "excluded": 0, "held": 0}


def said(apps, task):
    answers = apps.get_model("corpus", "SpanAnswer").objects.filter(document=task.document_id, author=task.holder_id)
    own = [each.entities for each in answers.order_by("id") if each.asked == task.focus[0]]
    return own[-1] if own else []


def places(rows):
    return {(row["start"], row["end"], row["label"]) for row in rows}


def move_check(apps, question, batch):
    check = question.spot_check
    check.batch, check.purpose, check.second, check.follows = batch, "span_check", False, question.task
    earlier = question.judged and batch.round > 1 and batch.state != "accepted"
    check.round = batch.round - earlier
    if check.state == "done":
        check.counts = {"entities": 1, "relations": 0}
        before, after = said(apps, question.task), said(apps, check)
        if places(before) != places(after):
            apps.get_model("workflow", "Correction").objects.create(
                task=check,
                author_id=question.task.holder_id,
                kind="label" if before and after else "spurious" if before else "missed",
                before=before[:1],
                after=after[:1],
            )
    check.save()


def question_batches(apps, schema_editor):
    Batch, Task = apps.get_model("workflow", "Batch"), apps.get_model("workflow", "Task")
    for old in apps.get_model("learning", "QuestionSet").objects.select_related("project").order_by("id"):
        returns = sum(not verdict["passed"] for verdict in old.verdicts)
        batch = Batch.objects.create(
            project=old.project,
            number=(Batch.objects.filter(project=old.project).aggregate(last=Max("number"))["last"] or 0) + 1,
            kind="questions",
            state="returned" if old.state == "labelling" and returns else old.state,
            size=old.questions.count(),
            round=returns + 1,
            settings=old.project.settings,
            closed=old.created if old.state in ("accepted", "cancelled") else None,
        )
        Batch.objects.filter(pk=batch.pk).update(created=old.created)
        for number, verdict in enumerate(old.verdicts, 1):
            batch.verdicts.create(round=number, failed=[] if verdict["passed"] else ["entities"], counts=counts_of(verdict))
        Task.objects.filter(pk__in=old.questions.values("task")).update(batch=batch, round=batch.round)
        for question in old.questions.exclude(spot_check=None).select_related("task", "spot_check"):
            move_check(apps, question, batch)


def model_use(apps, schema_editor):
    Scored, Suggestion = apps.get_model("learning", "Scored"), apps.get_model("prelabels", "Suggestion")
    Scored.objects.filter(scorer__lt=0).update(quick=True, scorer=-F("scorer"))
    Suggestion.objects.filter(version__lt=0).update(version=0)
    suggested = Suggestion.objects.filter(source__in=["model", "llm"])
    learned = Q(project__in=apps.get_model("learning", "ModelVersion").objects.values("project"))
    learned |= Q(project__in=apps.get_model("learning", "QuickFit").objects.values("project"))
    read = Q(pk__in=Scored.objects.values("document")) | Q(pk__in=suggested.values("document"))
    read |= Q(origin__name="predict.jsonl") | (learned & Q(final__isnull=False))
    apps.get_model("corpus", "Document").objects.filter(read, split="pool").update(model_use="read")


class Migration(migrations.Migration):
    dependencies = [
        ("learning", "0004_scorer_and_dev_digest"),
        ("corpus", "0003_model_use"),
        ("prelabels", "0001_initial"),
        ("workflow", "0006_blind_tasks_and_backfill_batches"),
    ]

    operations = [migrations.RunPython(question_batches), migrations.RunPython(model_use)]
