from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.accounts.views import require_site_admin
from annotator.corpus.models import Document
from annotator.exchange.demo import open_demo
from annotator.exchange.importing import SPLITS, create_import
from annotator.jobs.services import enqueue
from annotator.projects.access import member_for
from annotator.web.forms import Form
from extraction.formats import FORMATS


class ImportForm(Form):
    file = forms.FileField(
        label=_("File"), help_text=_("JSONL, CLUENER, CoNLL, or plain text with one document a line.")
    )
    use = forms.ChoiceField(
        label=_("If the file has labels"),
        choices=[
            ("suggestions", _("Show them as suggestions, for people to confirm")),
            ("annotations", _("Trust them as accepted work")),
            ("text", _("Ignore them")),
        ],
        initial="suggestions",
        widget=forms.RadioSelect,
    )
    split = forms.ChoiceField(label=_("Put the documents in"))
    format = forms.ChoiceField(label=_("Format"), required=False)
    encoding = forms.CharField(
        label=_("Encoding"),
        required=False,
        help_text=_("Such as utf-8 or gb18030. Recognised if left empty."),
    )

    advanced = ("split", "format", "encoding")


def import_(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    form = ImportForm.of(request)
    form.set_choices(
        "split", [(s, Document.Split(s).label) for s in SPLITS if s != "gold" or member.may("admin")]
    )
    form.set_choices(
        "format", [("", _("Recognise it")), *((name, gettext(f.title)) for name, f in FORMATS.items())]
    )
    if form.is_valid():
        return redirect(
            "job",
            enqueue(create_import(project=member.project, creator=request.user, **form.cleaned_data)).pk,
        )
    return render(request, "exchange/import.html", {"member": member, "form": form})


@require_POST
def demo(request: SignedIn) -> HttpResponse:
    require_site_admin(request.user)
    return redirect("overview", open_demo(request.user).pk)
