"""Mark the blind tasks, and gather each project's unfinished backfill tasks into a batch."""

from django.db import migrations
from django.db.models import Max, OuterRef, Q, Subquery


def forwards(apps, schema_editor):
    Task, Batch = apps.get_model("workflow", "Task"), apps.get_model("workflow", "Batch")
    Annotation, Document = apps.get_model("corpus", "Annotation"), apps.get_model("corpus", "Document")
    opinions = Task.objects.filter(purpose="label").exclude(batch__kind="opinions")
    opinions.filter(Q(second=True) | Q(batch__kind__in=["pilot", "gold"])).update(blind=True)

    backfill = Task.objects.filter(purpose="backfill")
    earlier = Annotation.objects.filter(document=OuterRef("document"), id__lt=OuterRef("annotation"))
    earlier = earlier.exclude(purpose="backfill", author=OuterRef("holder")).order_by("-id")
    backfill.filter(state="done").update(based_on=Subquery(earlier.values("id")[:1]))
    final = Document.objects.filter(pk=OuterRef("document")).values("final")
    backfill.filter(based_on=None).update(based_on=Subquery(final))
    unfinished = backfill.filter(state__in=["open", "parked"])
    for project in apps.get_model("projects", "Project").objects.filter(pk__in=unfinished.values("project")):
        tasks = unfinished.filter(project=project)
        number = (Batch.objects.filter(project=project).aggregate(last=Max("number"))["last"] or 0) + 1
        batch = Batch.objects.create(
            project=project, number=number, kind="backfill", size=tasks.count(), settings=project.settings
        )
        tasks.update(batch=batch)


class Migration(migrations.Migration):
    dependencies = [("workflow", "0005_independence")]

    operations = [migrations.RunPython(forwards)]
