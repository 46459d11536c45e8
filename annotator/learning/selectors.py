from annotator.corpus.models import Document
from annotator.corpus.splits import learnable
from annotator.learning.models import ModelVersion
from annotator.projects.models import Project


def serving_model(project: Project) -> ModelVersion | None:
    return project.model_versions.filter(serving=True).first()


def newly_accepted(project: Project) -> int:
    """How many more accepted documents a retrain would learn from than the latest one did."""
    latest = project.model_versions.select_related("snapshot").order_by("-number").first()
    accepted = learnable(project).filter(status=Document.Status.ACCEPTED).count()
    return max(accepted - (latest.snapshot.counts.get("pool", 0) if latest else 0), 0)
