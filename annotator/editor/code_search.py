"""The codes that the editor offers for an entity."""

from itertools import islice
from typing import Any

from annotator.prelabels.codes import SHOWN, Candidate, candidates, precedents
from annotator.projects.codes import codes_of
from annotator.projects.labels import label_set
from annotator.workflow.models import Task
from annotator.workflow.purposes import purpose_of


def offer_codes(task: Task, *, label: str, attribute: str, mention: str, q: str) -> dict[str, Any]:
    """List the codes that match what was typed, or before any typing those that suit the mention."""
    project = task.project
    codes = codes_of(project, attribute)
    if q:
        ranked = [Candidate(entry.code, "typed") for entry in (codes.typed(q, SHOWN) if codes else ())]
    else:
        known = None if purpose_of(task).stands_alone(task) else precedents(project, {mention})
        ranked = list(candidates(project, mention, label_set(project).named(label).name, attribute, known))
    sources: dict[str, str] = {}
    for each in ranked:
        sources.setdefault(each.code, each.source)
    rows = [
        {"code": code, "name": codes.name_of(code) if codes else "", "source": source}
        for code, source in islice(sources.items(), SHOWN)
    ]
    return {"results": rows, "listed": codes is not None}
