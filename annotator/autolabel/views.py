from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.autolabel import services
from annotator.autolabel.inputs import BarInput, HardestInput, PlanInput, RoundsInput
from annotator.autolabel.labellers import MODEL
from annotator.autolabel.models import Rounds
from annotator.autolabel.planning import BARS, ROUND_SENTENCES, still_learning
from annotator.autolabel.rounds import start_rounds, stop_rounds
from annotator.corpus.search.selection import Selection, narrowed
from annotator.corpus.selectors import unlabelled
from annotator.jobs.models import Job
from annotator.learning.selectors import serving_model
from annotator.prelabels.models import Suggestion
from annotator.projects.access import member_for
from annotator.workflow.batches import lead_actions
from annotator.workflow.batches.draw import proposed_size
from annotator.workflow.models import Batch


def label_the_rest(request: SignedIn, project_id: int) -> HttpResponse:
    """Show what a machine has labelled and could label, and start the plan for a selection."""
    member = member_for(request.user, project_id, "lead")
    project, values = member.project, PlanInput.read(request.GET)
    if request.method == "POST":
        values["source"] = PlanInput.read_form(request.POST)["source"]
        running = project.jobs.filter(kind="auto-plan", state__in=Job.OPEN).first()  # after a double click
        return redirect("job", (running or services.start_job(member, "auto-plan", values)).pk)
    selection = Selection(**{name: value for name, value in values.items() if name != "source"})
    free = narrowed(project, unlabelled(project), selection)
    suggested = Suggestion.objects.filter(document__in=free)
    size = proposed_size(project, ROUND_SENTENCES)
    context = {
        "member": member,
        "free": free.count(),
        "narrowed": any(vars(selection).values()),
        "version": serving_model(project),
        "sources": [
            each
            for each in Suggestion.Source.values
            if each != MODEL and suggested.filter(source=each).exists()
        ],
        "batches": project.batches.filter(kind=Batch.Kind.MACHINE)
        .prefetch_related("verdicts")
        .order_by("-id")[:50],
        "job": project.jobs.filter(kind="auto-label", state__in=Job.OPEN).first(),
        "rounds": Rounds.objects.filter(project=project).first(),
        "bars": BARS,
        "size": size,
        "still_learning": still_learning(project, size),
    }
    return render(request, "autolabel/rest.html", context)


@require_POST
def commit(request: SignedIn, project_id: int, job_id: int) -> HttpResponse:
    """Make the machine batch that a plan offers at one bar."""
    member = member_for(request.user, project_id, "lead")
    planned = get_object_or_404(member.project.jobs, pk=job_id, kind="auto-plan").params
    values = planned["selection"] | {"source": planned["source"]} | BarInput.read_form(request.POST)
    running = member.project.jobs.filter(kind="auto-label", state__in=Job.OPEN).first()
    return redirect("job", (running or services.start_job(member, "auto-label", values)).pk)


@require_POST
def hardest(request: SignedIn, project_id: int) -> HttpResponse:
    """Give people the hardest documents."""
    member = member_for(request.user, project_id, "lead")
    batch = services.hardest(member, **HardestInput.read_form(request.POST))
    return redirect("annotate", project_id) if member.project.solo else redirect("batch", batch.pk)


@require_POST
def rounds(request: SignedIn, project_id: int) -> HttpResponse:
    """Start or stop the rounds."""
    member = member_for(request.user, project_id, "lead")
    if "stop" in request.POST:
        stop_rounds(member)
    else:
        start_rounds(member, **RoundsInput.read_form(request.POST))
    return redirect("auto-label", project_id)


@require_POST
def withdraw(request: SignedIn, project_id: int, batch_id: int) -> HttpResponse:
    """Take back an accepted machine batch."""
    member = member_for(request.user, project_id, "lead")
    lead_actions.withdraw_machine_batch(get_object_or_404(member.project.batches, pk=batch_id), member=member)
    return redirect("batch", batch_id)
