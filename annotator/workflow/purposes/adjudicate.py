"""Settling a document on which opinions differ. The adjudicator sees them without their authors' names."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from django.db.models import Exists, OuterRef, Q
from django.utils.translation import ngettext_lazy

from annotator.corpus import lifecycle
from annotator.corpus.models import Annotation, Document
from annotator.guidelines.services import add_hard_case
from annotator.projects.comparison import comparable
from annotator.projects.labels import label_set
from annotator.projects.models import Permission
from annotator.workflow import independence
from annotator.workflow.batches.opinions import opinions_to_settle
from annotator.workflow.corrections.notes import read_words
from annotator.workflow.models import Assignment, Task
from annotator.workflow.purposes.base import Outcome, StartingPoint, Submission, TaskPurpose
from extraction.quality.agreement import common_ground
from extraction.quality.disputes import category_disputes, entity_disputes, relation_disputes
from extraction.records import dump_answer, dump_span, expect
from extraction.spans import Category

if TYPE_CHECKING:
    from annotator.workflow.tasks.eligibility import Eligibility


class Adjudicate(TaskPurpose):
    shown_as = "adjudicate"
    assignable_to: Permission = "check"
    need = ngettext_lazy("%(count)s dispute needs a lead.", "%(count)s disputes need a lead.", "count")

    def fair_to(self, who: Eligibility, user: int) -> Q:
        # A lead may settle a dispute that they took part in, or two people could not run a project.
        wrote = Annotation.objects.filter(document=OuterRef("document"), author=user)
        return Q() if who.leads else Q(~Exists(wrote)) & independence.has_no_other_part(user)

    def start(self, task: Task) -> StartingPoint:
        labels = label_set(task.project)
        opinions = [
            comparable(labels, revision.answer(labels)) for revision in opinions_to_settle(task.document)
        ]
        settled = common_ground(opinions)
        proposal = None if task.proposal is None else labels.unpack(task.proposal, []).entities
        disputes = [
            vars(dispute)
            | {"options": [vars(o) | {"entities": list(map(dump_span, o.entities))} for o in dispute.options]}
            for dispute in entity_disputes(opinions, proposal)
        ]
        relations = [
            {"head": dump_span(head), "tail": dump_span(tail), "label": label, "votes": votes}
            | {"proposed": proposal is not None and 2 * votes > len(opinions)}
            for head, label, tail, votes in relation_disputes(opinions, settled)
        ]
        extras = {
            "opinions": [dump_answer(opinion) for opinion in opinions],
            "disputes": disputes,
            "relation_disputes": relations,
            "may_be_hard_case": task.document.split == Document.Split.POOL,
        }
        if categories := category_disputes(opinions):
            extras["category_disputes"] = [{"label": name, "votes": votes} for name, votes in categories]
        return StartingPoint(task, settled, extras)

    def unasked(self, task: Task) -> frozenset[str]:
        final = task.document.final
        return label_set(task.project).unknown(final.covered) if final else frozenset()

    def standing_categories(self, assignment: Assignment) -> Sequence[Category]:
        """Keep the first opinion's, where the task starts only from those that all opinions share."""
        final = assignment.task.document.final
        return final.answer(label_set(assignment.task.project)).categories if final else ()

    def store(self, submission: Submission) -> Outcome:
        document = submission.task.document
        assert document.final is not None
        revision = submission.add_revision(submission.covered_after(document.final))
        lifecycle.submit(document.pk, revision.pk, gated=True)
        if (case := submission.extras.get("hard_case")) not in (None, False):
            add_hard_case(
                submission.member, document, note=read_words(expect(case, dict, "hard_case"), "note")
            )
        return Outcome(revision)
