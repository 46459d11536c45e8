"""Do batches pass as often as the stated odds say? `python -m benchmarks.acceptance`, in a throw-away database.

An annotator with a known error rate and a perfect checker work through the real services.
"""

import random
from collections.abc import Callable
from typing import Any

from benchmarks.database import throw_away_database

Entities = list[dict[str, Any]]


def _work(member: Any, purpose: str, answer: Callable[[], Entities]) -> None:
    from annotator.workflow.tasks.answers import read_answer
    from annotator.workflow.tasks.queue import next_task
    from annotator.workflow.tasks.submission import submit

    while (handed := next_task(member)) and handed[0].task.purpose == purpose:
        submit(member, handed[1], read_answer(handed[1], {"entities": answer()}, None)[0])


def simulate(*, batches: int, size: int, sample: int, density: int, error_rate: float) -> tuple[float, float]:
    """The stated chance of passing the first round, and the share of batches that did."""
    from annotator.accounts.models import User
    from annotator.corpus.models import Document
    from annotator.projects.services import create_project, set_member
    from annotator.workflow.batches.create import create_batches
    from annotator.workflow.batches.lead_actions import override
    from annotator.workflow.batches.reports import odds

    random.seed(0)
    name = f"{size}-{error_rate}"
    boss, author = (User.objects.create(username=f"{role}-{name}") for role in ("lead", "author"))
    settings = {"pilot_required": False, "second_opinion_share": 0, "spot_check_min": sample, "dev_size": 0}
    project = create_project(name=name, mode="team", creator=boss, labels=["A", "B"], settings=settings)
    annotator = set_member(project=project, user=author, role="annotator", actor=boss)
    lead, origin = project.members.get(user=boss), project.imports.create(published=True)
    Document.objects.bulk_create(
        Document(project=project, origin=origin, key=str(n), text="字" * density, fingerprint=n)
        for n in range(batches * size)
    )
    truth = [{"start": at, "end": at + 1, "label": "A"} for at in range(density)]
    labels: list[str] = []
    passed = 0
    for _batch in range(batches):
        (batch,) = create_batches(lead, size=size)
        wrong = round(size * density * error_rate)
        labels.extend(random.sample("B" * wrong + "A" * (size * density - wrong), size * density))
        _work(annotator, "label", lambda: [entity | {"label": labels.pop()} for entity in truth])
        _work(lead, "check", lambda: truth)
        batch.refresh_from_db()
        if batch.is_open:
            override(batch, member=lead, reason="The simulation counts first rounds only.")
        else:
            passed += 1
    stated = {each["error_rate"]: each["passes"] for each in odds(project, size, density)["chances"]}
    return stated[error_rate], passed / batches


def main() -> None:
    with throw_away_database():
        for rate in (0.02, 0.05, 0.10):
            stated, passed = simulate(batches=100, size=10, sample=3, density=10, error_rate=rate)
            print(f"{rate:.0%} wrong: stated {stated:.2f}, passed {passed:.2f} of 100 batches")


if __name__ == "__main__":
    main()
