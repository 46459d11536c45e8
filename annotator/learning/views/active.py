"""The loop around a model: asking people, whether to go on, and serving."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.actions.reports import documents_behind_on_labels
from annotator.jobs.selectors import recent_jobs
from annotator.learning.active import feedback, learning_curve
from annotator.learning.active.backfill import start_backfill
from annotator.learning.active.quick_learner import best_scorer
from annotator.learning.active.span_questions import question_batches, show_questions, start_questions
from annotator.learning.forms import BackfillForm, QuestionsForm
from annotator.learning.inputs import AimInput
from annotator.learning.llm.endpoints import setup_of
from annotator.learning.models import LabelAim
from annotator.learning.selectors import serving_model
from annotator.learning.serving import monitors, prediction
from annotator.learning.versions.thresholds import set_aim, swept
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.web.forms import Form
from annotator.workflow.tasks.eligibility import missing_people
from extraction.spans import Example

JOB_FORMS: dict[str, type[Form]] = {
    "questions": QuestionsForm,
    "backfill": BackfillForm,
}


def active_learning_page(request: SignedIn, project_id: int) -> HttpResponse:
    """Show the ways in which a model asks people: feedback, questions and backfill."""
    member = member_for(request.user, project_id, "lead")
    project = member.project
    forms = {kind: form(auto_id=f"{kind}_%s", label_suffix="") for kind, form in JOB_FORMS.items()}
    if not setup_of(project).endpoint:
        del forms["backfill"].fields["llm"]
    context = {
        "member": member,
        "forms": forms,
        "latest": recent_jobs(member).filter(kind__in=["feedback", "questions", "backfill"]).first(),
        "has_model": best_scorer(project) is not None,
        "open_batch": feedback.has_open_batch(project),
        "live": feedback.live_scores(project),
        "fresh": len(feedback.fresh_samples(project)),
        "sets": [
            (each, show_questions(each), missing_people(each))
            for each in question_batches(project).order_by("-id")[:5]
        ],
        "behind": documents_behind_on_labels(member),
    }
    return render(request, "learning/asking.html", context)


@require_POST
def start_feedback(request: SignedIn, project_id: int) -> HttpResponse:
    """Start feedback."""
    feedback.start_feedback(
        project=member_for(request.user, project_id, "lead").project, creator=request.user
    )
    return redirect("asking", project_id)


@require_POST
def renew_dev(request: SignedIn, project_id: int) -> HttpResponse:
    """Renew the dev set."""
    count = feedback.renew_dev(member_for(request.user, project_id, "admin").project, request.user)
    messages.success(request, _("%(count)s documents moved to the dev set.") % {"count": count})
    return redirect("asking", project_id)


@require_POST
def questions(request: SignedIn, project_id: int) -> HttpResponse:
    """Start a batch of one-span questions."""
    start_questions(member_for(request.user, project_id, "lead"), **QuestionsForm.of(request).valid_data())
    return redirect("asking", project_id)


@require_POST
def backfill(request: SignedIn, project_id: int) -> HttpResponse:
    """Start a backfill."""
    start_backfill(member_for(request.user, project_id, "lead"), **BackfillForm.of(request).valid_data())
    return redirect("asking", project_id)


@require_POST
def curve(request: SignedIn, project_id: int) -> HttpResponse:
    """Draw the learning curve."""
    learning_curve.start_curve(member_for(request.user, project_id, "lead"))
    return redirect("outlook", project_id)


def learning_curve_page(request: SignedIn, project_id: int) -> HttpResponse:
    """Show the learning curve, and what a document costs."""
    member = member_for(request.user, project_id, "lead")
    context = {
        "member": member,
        "curve": recent_jobs(member).filter(kind="curve").first(),
        "effort": learning_curve.effort(member.project),
    }
    return render(request, "learning/outlook.html", context)


def serving_page(request: SignedIn, project_id: int) -> HttpResponse:
    """Show what serves, with its thresholds and monitors, and try it on a text."""
    member = member_for(request.user, project_id, "lead")
    project, text, tried = member.project, request.POST.get("text", ""), None
    if text.strip():
        answer = prediction.predict(project, [Example(text)], store=False, count=False).answers[0]
        wordings = [text[span.start : span.end] for span in answer.entities]
        tried = {
            "example": Example(text).with_answer(answer),
            "rows": [
                (w, span.label, span.confidence) for w, span in zip(wordings, answer.entities, strict=True)
            ]
            + [(f"{wordings[r.head]} → {wordings[r.tail]}", r.label, r.confidence) for r in answer.relations]
            + [(_("The whole text"), each.label, each.confidence) for each in answer.categories],
        }
    version, aims = serving_model(project), LabelAim.objects.filter(label__project=project).in_bulk()
    thresholds = swept(version) if version else {}
    context = {
        "member": member,
        "version": version,
        "text": text,
        "tried": tried,
        "labels": [
            (label, aims.get(label.pk), thresholds.get(label.pk)) for label in label_set(project).entities
        ],
        "aims": LabelAim.Aim.choices,
        "alerts": monitors.alerts(project),
        "readings": monitors.readings(project),
        "window": monitors.WINDOW,
    }
    return render(request, "learning/serving.html", context)


@require_POST
def aim(request: SignedIn, project_id: int, label_id: int) -> HttpResponse:
    """Set a label's aim."""
    label = get_object_or_404(
        member_for(request.user, project_id, "lead").project.labels, pk=label_id, active=True
    )
    set_aim(label, **AimInput.read_form(request.POST))
    return redirect("serving", project_id)
