from collections.abc import Iterable

from django.db.models import Exists, OuterRef, QuerySet
from django.shortcuts import get_object_or_404

from annotator.accounts.models import User
from annotator.corpus.models import Document
from annotator.corpus.splits.training_data import learnable
from annotator.learning.models import ModelVersion, QuickFit
from annotator.projects.access import member_for
from annotator.projects.models import Label, Member, Permission, Project
from annotator.workflow.models import Batch, Task

Status = Document.Status


def serving_model(project: Project) -> ModelVersion | None:
    """Find the version that serves."""
    return project.model_versions.filter(serving=True).first()


def latest_fit(project: Project) -> QuickFit | None:
    """Find the quick learner's latest fit."""
    return project.quick_fits.order_by("id").last()


def accepted(documents: QuerySet[Document]) -> QuerySet[Document]:
    """Keep the accepted documents."""
    return documents.filter(status=Status.ACCEPTED)


def submitted(documents: QuerySet[Document]) -> QuerySet[Document]:
    """Keep the submitted and the accepted documents, but for what a returned batch holds."""
    returned = Task.objects.filter(document=OuterRef("pk"), batch__state=Batch.State.RETURNED).exclude(
        batch__kind__in=Batch.PARTIAL
    )
    return documents.filter(~Exists(returned), status__in=[Status.SUBMITTED, Status.ACCEPTED])


def newly_accepted(project: Project) -> int:
    """Count how many more accepted documents a retrain would learn from than the latest one did."""
    latest = (
        project.model_versions.filter(snapshot__isnull=False)
        .order_by("-number")
        .values_list("snapshot__counts", flat=True)
    )
    counts = latest.first() or {}
    return max(
        accepted(learnable(project)).count() - int(counts.get("pool", 0) + counts.get("near_dev", 0)), 0
    )


def ids_of(labels: Iterable[Label]) -> dict[str, int]:
    """Give labels' ids by the names under which a model learns them now."""
    return {label.name: label.pk for label in labels}


def up_to(rows: Iterable[tuple[int, int]], characters: int) -> list[int]:
    """Take the first ids of (id, length) rows whose texts make this much; at least one."""
    ids: list[int] = []
    for pk, length in rows:
        if ids and length > characters:
            break
        ids.append(pk)
        characters -= length
    return ids


def version_for(
    user: User, project_id: int, number: int, permission: Permission
) -> tuple[Member, ModelVersion]:
    """Find a version that a user may reach, with their membership."""
    member = member_for(user, project_id, permission)
    return member, get_object_or_404(member.project.model_versions, number=number)
