"""What a member should do next, most pressing first. There is always at least one step."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, ngettext_lazy

from annotator.autolabel.models import Rounds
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
from annotator.workflow.batches.reports import BatchRow, open_batches
from annotator.workflow.corrections.appeals import corrections_for
from annotator.workflow.models import Batch, Correction, Qualification, Task
from annotator.workflow.tasks.queue import has_work, why_queue_is_empty
from extraction.errors import Refused

WORTH_A_RETRAIN = 50  # newly accepted documents
LOOKED_AT = 500  # documents, for those that a label is unknown in
BATCHES_NAMED = 3
_SET_ASIDE = ngettext_lazy(
    "%(count)s document was set aside.", "%(count)s documents were set aside.", "count"
)
_ASKED = ngettext_lazy(
    "%(count)s document waits for your answer.", "%(count)s documents wait for your answer.", "count"
)
_APPEALED = ngettext_lazy(
    "%(count)s appeal waits for your decision.", "%(count)s appeals wait for your decision.", "count"
)
_NOT_QUALIFIED = ngettext_lazy(
    "%(count)s newcomer did not qualify.", "%(count)s newcomers did not qualify.", "count"
)
_DISPUTED = ngettext_lazy(
    "Imported opinions differ on %(count)s document.",
    "Imported opinions differ on %(count)s documents.",
    "count",
)


@dataclass(frozen=True)
class Step:
    text: str
    action: str = ""
    url: str = ""


def _batches_in_trouble(member: Member, batches: Sequence[BatchRow]) -> Iterator[Step]:
    """Name the first few batches that are stuck, overdue or returned, and count the rest."""
    steps = []
    for row in batches:
        troubles = [*row.needs, *([_("This batch is overdue.")] if row.batch.overdue else [])]
        if row.batch.state == Batch.State.RETURNED and not row.needs:
            troubles.append(_("This batch failed its checks, and its authors are reworking it."))
        if troubles:
            steps.append(Step(" ".join(troubles), str(row.batch), reverse("batch", args=[row.batch.pk])))
    yield from steps[:BATCHES_NAMED]
    if count := len(steps[BATCHES_NAMED:]):
        text = ngettext("%(count)s more batch needs a look.", "%(count)s more batches need a look.", count)
        yield Step(text % {"count": count}, _("Batches"), reverse("batches", args=[member.project_id]))


def _waiting_for_a_lead(member: Member, batches: Sequence[BatchRow] | None) -> Iterator[Step]:
    project = member.project
    appeals = Correction.objects.filter(task__project=project, appeal=Correction.Appeal.OPEN)
    if appeals.exists():  # which of them a lead may see takes much longer to work out
        appeals = corrections_for(member).filter(appeal=Correction.Appeal.OPEN).exclude(author=member.user)
    failed = project.qualifications.filter(
        state=Qualification.State.FAILED, user__memberships__project=project
    )
    parked = project.tasks.filter(state=Task.State.PARKED)
    for rows, text, action, page in (
        (parked, _SET_ASIDE, _("Look at them"), "questions")
        if project.solo
        else (parked, _ASKED, _("Questions"), "questions"),
        (appeals, _APPEALED, _("Corrections"), "corrections"),
        (failed, _NOT_QUALIFIED, _("People"), "people"),
        (imported_disputes(project), _DISPUTED, _("Agreement"), "agreement"),
    ):
        if count := rows.count():
            yield Step(text % {"count": count}, action, reverse(page, args=[project.pk]))
    yield from _batches_in_trouble(member, open_batches(project) if batches is None else batches)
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


def _machine_steps(project: Project) -> Iterator[Step]:
    action, url = _("Label the rest"), reverse("auto-label", args=[project.pk])
    rounds = Rounds.objects.filter(project=project).first()
    if rounds and rounds.running:
        yield Step(
            _("Rounds are running: people label, the model retrains, and takes what it can."), action, url
        )
    elif unlabelled(project).exists():
        if rounds and rounds.problem:
            cause = Refused.from_json(rounds.problem).explain(_)
            yield Step(_("The rounds have stopped. %(cause)s") % {"cause": cause}, action, url)
        elif project.model_versions.filter(serving=True).exists():
            yield Step(
                _("The model can label the documents that it is sure of, under a spot check."), action, url
            )


def _lead_steps(member: Member, batches: Sequence[BatchRow] | None) -> Iterator[Step]:
    project = member.project

    def link(name: str) -> str:
        return reverse(name, args=[project.pk])

    if not visible(project).exists():
        yield Step(_("Bring in the texts to label."), _("Import texts"), link("import"))
    if not label_set(project).active:
        yield Step(_("Say what to look for in the texts."), _("Add labels"), link("labels"))
    if not project.solo:
        under_way = Batch.objects.filter(project=project, state__in=Batch.OPEN)
        if project.members.count() < 2 and member.may("admin"):
            yield Step(_("A team project needs two people or more."), _("Add members"), link("members"))
        elif not under_way.exists() and unlabelled(project).exists():
            if pilot_needed(project):
                yield Step(
                    _("Find out whether people agree before the bulk of the work."),
                    _("Start a pilot"),
                    link("batches"),
                )
            else:
                yield Step(_("No batch is open."), _("Make a batch"), link("batches"))
    yield from _waiting_for_a_lead(member, batches)
    if not project.solo and not project.guidelines.exists():
        yield Step(_("People agree better with rules to go by."), _("Write the guideline"), link("guideline"))
    if member.may("admin") and (count := _behind_on_labels(project)):
        text = ngettext(
            "At least %(count)s accepted document is older than a label, and says nothing of it.",
            "At least %(count)s accepted documents are older than a label, and say nothing of it.",
            count,
        )
        yield Step(text % {"count": count}, _("Backfill"), link("asking"))
    if member.may("admin") and _gold_is_due(project):
        text = _("Draw the gold set before a model reads the pool, so that its final score can be trusted.")
        yield Step(text, _("Gold set"), link("gold"))
    if member.may("admin") and (count := _awaiting_a_retrain(project)) >= WORTH_A_RETRAIN:
        text = _("%(count)s accepted documents are waiting for a model to learn from them.") % {
            "count": count
        }
        yield Step(text, _("Retrain"), link("models"))
    yield from _machine_steps(project)
    if unlabelled(project).exists() and not Rule.objects.filter(project=project).exists():
        yield Step(_("A term list or a pattern saves the annotators typing."), _("Add a rule"), link("rules"))
    if visible(project).filter(status=Document.Status.ACCEPTED).exists():
        yield Step(_("Accepted work is ready to use."), _("Export"), link("documents"))


def next_steps(member: Member, batches: Sequence[BatchRow] | None = None) -> Iterator[Step]:
    """Yield what a member should do next. `batches` are the open ones, if the caller has read them."""
    if member.project.archived:
        yield Step(_("This project is archived."))
        return
    steps = []
    if label_set(member.project).active and has_work(member):
        steps.append(
            Step(
                _("There is work for you."),
                _("Start annotating"),
                reverse("annotate", args=[member.project_id]),
            )
        )
        yield steps[0]
    for step in _lead_steps(member, batches) if member.may("lead") else ():
        steps.append(step)
        yield step
    if not steps:
        yield Step(why_queue_is_empty(member).message)
