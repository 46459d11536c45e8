from typing import Any

from annotator.accounts.models import User
from annotator.projects.models import AuditEntry, Project


def record(project: Project | None, actor: User | None, action: str, /, **details: Any) -> None:
    """Call it inside the transaction that makes the change. No document text belongs in `details`."""
    AuditEntry.objects.create(project=project, actor=actor, action=action, details=details)
