from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.prelabels import rule_stats
from annotator.prelabels.forms import RuleForm, settable
from annotator.prelabels.models import Rule
from annotator.prelabels.rules import delete_rule, fill_rule, listed_rules, save_rule
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.projects.models import Member
from annotator.workflow.batches.near_gold import require_screened


def rules(request: SignedIn, project_id: int) -> HttpResponse:
    """List the rules, with how each does."""
    member = member_for(request.user, project_id, "lead")
    labels, records = label_set(member.project), rule_stats.rule_records(member.project)
    rows = [
        (rule, labels.names.get(rule.label_id or 0), records[rule.source])
        for rule in listed_rules(member.project)
    ]
    context = {"member": member, "rows": rows, "has_labels": bool(labels.entities), "bounds": rule_stats}
    context["has_choices"] = bool(settable(labels))
    return render(request, "prelabels/rules.html", context)


def _edit(request: SignedIn, member: Member, rule: Rule) -> HttpResponse:
    form, preview = RuleForm.of(request, rule=rule), None
    if form.is_valid():
        with form.showing_refusals():
            fill_rule(rule, **form.changes())
            if "try" not in request.POST:
                save_rule(rule)
                if form.uploaded and form.uploaded.columns[1:]:
                    message = _("The terms were read from the column “%(column)s”: %(terms)s…")
                    first = ", ".join(form.uploaded.terms[:5])
                    messages.success(request, message % {"column": form.uploaded.column, "terms": first})
                if form.uploaded and form.uploaded.left_out:
                    message = _("Left out as a title or a total: %(rows)s. If one is a term, add it.")
                    messages.warning(request, message % {"rows": ", ".join(form.uploaded.left_out[:10])})
                return redirect("rules", member.project_id)
            require_screened(member.project)
            preview = rule_stats.try_rule(rule)
    return render(
        request, "prelabels/rule.html", {"member": member, "rule": rule, "form": form, "trial": preview}
    )


def new_rule(request: SignedIn, project_id: int, kind: str) -> HttpResponse:
    """Try or save a new rule."""
    member = member_for(request.user, project_id, "lead")
    if kind not in Rule.Kind.values:
        raise Http404
    return _edit(request, member, Rule(project=member.project, kind=kind))


def edit_rule(request: SignedIn, project_id: int, rule_id: int) -> HttpResponse:
    """Try or save a change to a rule."""
    member = member_for(request.user, project_id, "lead")
    return _edit(request, member, get_object_or_404(member.project.rules, pk=rule_id))


@require_POST
def remove_rule(request: SignedIn, project_id: int, rule_id: int) -> HttpResponse:
    """Delete a rule."""
    delete_rule(get_object_or_404(member_for(request.user, project_id, "lead").project.rules, pk=rule_id))
    return redirect("rules", project_id)
