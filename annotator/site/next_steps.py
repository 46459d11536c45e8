"""What a member should do next, most pressing first. There is always at least one step."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from django.urls import reverse
from django.utils.translation import gettext as _

from annotator.corpus.models import Document
from annotator.corpus.selectors import unlabelled, visible
from annotator.jobs.models import Job
from annotator.learning.active.backfill import not_being_backfilled
from annotator.learning.selectors import newly_accepted
from annotator.prelabels.models import Rule
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.quality.gold import ready_to_seal
from annotator.workflow.batches.draw import imported_disputes
from annotator.workflow.batches.pilots import pilot_needed
from annotator.workflow.corrections.appeals import corrections_for
from annotator.workflow.models import Batch, Correction, Qualification, Task
from annotator.workflow.tasks.eligibility import missing_people
from annotator.workflow.tasks.queue import has_work, why_queue_is_empty

WORTH_A_RETRAIN = 50  # newly accepted documents
LOOKED_AT = 500  # documents, for those that a label is unknown in


@dataclass(frozen=True)
class Step:
    text: str
    action: str = ""
    url: str = ""


def _waiting_for_a_lead(member: Member) -> Iterator[Step]:
    project = member.project
    for batch in project.batches.filter(state__in=Batch.OPEN):
        late = [_("This batch is overdue.")] if batch.overdue else []
        for need in missing_people(batch) + late:
            yield Step(need, str(batch), reverse("batch", args=[batch.pk]))
    appeals = corrections_for(member).filter(appeal=Correction.Appeal.OPEN).exclude(author=member.user)
    failed = project.qualifications.filter(
        state=Qualification.State.FAILED, user__memberships__project=project
    )
    parked = project.tasks.filter(state=Task.State.PARKED)
    for rows, text, action, page in (
        (parked, _("%(count)s documents were set aside."), _("Look at them"), "questions")
        if project.solo
        else (parked, _("%(count)s documents wait for your answer."), _("Questions"), "questions"),
        (appeals, _("%(count)s appeals wait for your decision."), _("Corrections"), "corrections"),
        (failed, _("%(count)s newcomers did not qualify."), _("People"), "people"),
        (
            imported_disputes(project),
            _("Imported opinions differ on %(count)s documents."),
            _("Agreement"),
            "agreement",
        ),
    ):
        if count := rows.count():
            yield Step(text % {"count": count}, action, reverse(page, args=[project.pk]))
    if member.may("admin") and ready_to_seal(project):
        yield Step(_("The gold set is labelled."), _("Seal it"), reverse("gold", args=[project.pk]))


def _gold_is_due(project: Project) -> bool:
    """Once the guideline has passed its pilot, and while the pool has enough to spare."""
    if project.solo or project.documents.filter(split=Document.Split.GOLD).exists() or pilot_needed(project):
        return False
    return unlabelled(project)[2 * project.options.gold_size :].exists()


def _behind_on_labels(project: Project) -> int:
    """At least how many. This is asked on every visit, so it reads the oldest work, and where backfill left off."""
    labels, backfills = label_set(project), project.tasks.filter(purpose=Task.Purpose.BACKFILL)
    names = {label.name for label in labels.entities}
    work = not_being_backfilled(project).order_by("id")
    reached = backfills.order_by("id").values_list("document", flat=True).last()
    rows: dict[int, list[int]] = {}
    for after in {0, reached or 0}:
        rows.update(work.filter(pk__gt=after).values_list("pk", "final__covered")[:LOOKED_AT])
    kinds = Counter(tuple(covered or ()) for covered in rows.values())
    return sum(count for covered, count in kinds.items() if labels.unknown(covered) & names)


def _awaiting_a_retrain(project: Project) -> int:
    under_way = project.jobs.filter(kind="retrain", state__in=Job.OPEN).exists()
    return 0 if under_way else newly_accepted(project)


def _lead_steps(member: Member) -> Iterator[Step]:
    project = member.project

    def link(name: str) -> str:
        return reverse(name, args=[project.pk])

    if not visible(project).exists():
        yield Step(_("Bring in the texts to label."), _("Import texts"), link("import"))
    if not label_set(project).entities:
        yield Step(_("Say what to look for in the texts."), _("Add labels"), link("settings"))
    if not project.solo:
        open_batches = Batch.objects.filter(project=project, state__in=Batch.OPEN)
        if project.members.count() < 2 and member.may("admin"):
            yield Step(_("A team project needs two people or more."), _("Add members"), link("members"))
        elif not open_batches and unlabelled(project).exists():
            if pilot_needed(project):
                yield Step(
                    _("Find out whether people agree before the bulk of the work."),
                    _("Start a pilot"),
                    link("batches"),
                )
            else:
                yield Step(_("No batch is open."), _("Make a batch"), link("batches"))
    yield from _waiting_for_a_lead(member)
    if not project.solo and not project.guidelines.exists():
        yield Step(_("People agree better with rules to go by."), _("Write the guideline"), link("guideline"))
    if member.may("admin") and (count := _behind_on_labels(project)):
        text = _("At least %(count)s accepted documents are older than a label, and say nothing of it.")
        yield Step(text % {"count": count}, _("Backfill"), link("asking"))
    if member.may("admin") and _gold_is_due(project):
        text = _("Draw the gold set before a model reads the pool, so that its final score can be trusted.")
        yield Step(text, _("Gold set"), link("gold"))
    if member.may("admin") and (count := _awaiting_a_retrain(project)) >= WORTH_A_RETRAIN:
        text = _("%(count)s accepted documents are waiting for a model to learn from them.") % {
            "count": count
        }
        yield Step(text, _("Retrain"), link("models"))
    if unlabelled(project).exists() and not Rule.objects.filter(project=project).exists():
        yield Step(_("A term list or a pattern saves the annotators typing."), _("Add a rule"), link("rules"))
    if visible(project).filter(status=Document.Status.ACCEPTED).exists():
        yield Step(_("Accepted work is ready to use."), _("Export"), link("documents"))


def next_steps(member: Member) -> Iterator[Step]:
    """Yield what a member should do next."""
    steps = []
    if label_set(member.project).entities and has_work(member):
        steps.append(
            Step(
                _("There is work for you."),
                _("Start annotating"),
                reverse("annotate", args=[member.project_id]),
            )
        )
        yield steps[0]
    for step in _lead_steps(member) if member.may("lead") else ():
        steps.append(step)
        yield step
    if not steps:
        yield Step(why_queue_is_empty(member).message)
