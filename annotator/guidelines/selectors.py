"""Reading the guideline and its hard cases."""

from difflib import SequenceMatcher
from typing import Any

from django.db.models import QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.template.loader import render_to_string
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from annotator.corpus.models import Document
from annotator.guidelines.models import Guideline, HardCase, Reading
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from extraction.records import dump_answer
from extraction.spans import Example

HARD_CASES_WANTED = 50
MAX_LINK_CHARACTERS = 1_000_000

_markdown = MarkdownIt("js-default")  # tables; HTML in the source is escaped, and script links are dropped


def current(project: Project) -> Guideline | None:
    """Find the guideline's latest version."""
    return project.guidelines.order_by("version").last()


def guideline_text(project: Project) -> str:
    """Give the guideline's Markdown, or nothing."""
    guideline = current(project)
    return guideline.text if guideline else ""


def version_in_force(project_id: int) -> Coalesce:
    """Give the guideline's version as an expression, so that a submit records it without one more query."""
    versions = Guideline.objects.filter(project=project_id).order_by("-version").values("version")
    return Coalesce(Subquery(versions[:1]), Value(0))


def is_too_large(text: str) -> bool:
    """Say whether a guideline would swell past the limit as HTML, as one long link that is used many times does."""
    tokens = [token for block in _markdown.parse(text) for token in block.children or ()]
    return sum(len(str(value)) for token in tokens for value in token.attrs.values()) > MAX_LINK_CHARACTERS


def as_html(text: str) -> SafeString:
    """Render a guideline's Markdown. One that is too large for that is shown as it was typed."""
    return format_html("<pre>{}</pre>", text) if is_too_large(text) else SafeString(_markdown.render(text))


def changes_html(old: str, new: str) -> SafeString:
    """Show the lines that went and those that came."""
    before, after = ([line for line in text.splitlines() if line.strip()] for text in (old, new))
    lines: list[tuple[str, str]] = []
    for kind, i, j, k, m in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            lines += [("del", line) for line in before[i:j]] + [("ins", line) for line in after[k:m]]
    return format_html_join("", '<p class="change"><{0}>{1}</{0}></p>', lines)


def unseen_changes(member: Member, guideline: Guideline | None) -> SafeString | None:
    """Show what has changed since the version that this person last saw. To a first reader, all of it is new."""
    reading = Reading.objects.filter(project=member.project, user=member.user).first()
    if guideline is None or (reading and reading.version >= guideline.version):
        return None
    if reading is None:
        return as_html(guideline.text)
    versions = list(member.project.guidelines.filter(version__gte=reading.version).order_by("version"))
    summaries = format_html_join("", "<p>{}</p>", ((each.summary,) for each in versions[1:] if each.summary))
    return summaries + changes_html(versions[0].text, guideline.text)


def starting_text(project: Project) -> str:
    """Give the five questions that cause most disputes, in the reader's language."""
    return render_to_string("guidelines/starting_text.html", {"labels": label_set(project).active}).strip()


def hard_cases(project: Project) -> QuerySet[HardCase]:
    """Select a project's hard cases.

    A document that has since turned out to be close to gold, or was excluded, is one no longer.
    """
    cases = project.hard_cases.filter(document__split=Document.Split.POOL)
    return cases.exclude(document__status=Document.Status.EXCLUDED).order_by("id")


def example_of(project: Project, case: HardCase) -> Example:
    """Read a hard case with its document's final revision, so that a later fix reaches it too."""
    answer = (case.document.final or case.annotation).answer(label_set(project))
    return Example(case.document.text).with_answer(answer)


def show_hard_case(project: Project, case: HardCase) -> dict[str, Any]:
    """Write a hard case as the API gives it."""
    example = example_of(project, case)
    shown = {"id": case.pk, "document": case.document_id, "text": example.text, "note": case.note}
    return shown | dump_answer(example.answer)
