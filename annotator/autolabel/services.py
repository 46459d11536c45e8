"""What the pages and the API both do with a request's values."""

from typing import Any

from annotator.autolabel import batches
from annotator.autolabel.planning import ROUND_SENTENCES
from annotator.corpus.search.selection import Selection
from annotator.jobs.models import Job
from annotator.projects.models import Member
from annotator.workflow.batches.draw import proposed_size
from annotator.workflow.batches.near_gold import require_screened
from annotator.workflow.models import Batch


def start_job(member: Member, kind: str, values: dict[str, Any]) -> Job:
    """Start a plan or a machine batch. The values that are not its own are the selection."""
    params = {name: values[name] for name in ("source", "max_error") if name in values}
    selection = Selection(**{name: value for name, value in values.items() if name not in params})
    return batches.start(kind, project=member.project, creator=member.user, selection=selection, **params)


def hardest(member: Member, *, size: int | None = None) -> Batch:
    """Give people a round's worth of the hardest documents, or so many."""
    require_screened(member.project)
    return batches.hardest_to_people(
        member.project, member.user, size or proposed_size(member.project, ROUND_SENTENCES)
    )
