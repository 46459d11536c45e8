"""The audit log in its reader's language. Entries, the API and webhooks keep the codes."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.jobs.models import Job
from annotator.jobs.registry import KINDS
from annotator.projects.models import AuditEntry, Member, Project
from annotator.projects.options import Options
from annotator.workflow.models import Batch, Qualification

EVENTS = {
    "account.connected": _("Single sign-on connected"),
    "account.created": _("Account made"),
    "account.deactivated": _("Account deactivated"),
    "account.link_made": _("Password link made"),
    "account.password_set": _("Password set"),
    "account.reactivated": _("Account reactivated"),
    "account.role_changed": _("Site admin made or removed"),
    "account.throttled": _("Too many wrong passwords"),
    "alert.raised": _("A monitor raised an alert"),
    "appeal.decided": _("Appeal decided"),
    "batch.accepted": _("Batch accepted"),
    "batch.cancelled": _("Batch cancelled"),
    "batch.checking": _("Batch's checks began"),
    "batch.created": _("Batch made"),
    "batch.overridden": _("Batch accepted by override"),
    "batch.reassigned": _("Batch's tasks reassigned"),
    "batch.returned": _("Batch returned"),
    "batch.rework_confined": _("Batch's rework confined"),
    "correction.appealed": _("Correction appealed"),
    "dev.renewed": _("Dev set renewed"),
    "correction.undone": _("A lead's correction undone"),
    "document.corrected": _("Document corrected by a lead"),
    "document.excluded": _("Document excluded"),
    "document.restored": _("Document restored"),
    "documents.deleted": _("Documents deleted"),
    "documents.put_first": _("Documents put first in the queue"),
    "documents.sent_for_review": _("Documents sent for review"),
    "export": _("Dataset exported"),
    "export.gold": _("Gold set exported"),
    "fix.applied": _("Wording fixed in accepted work"),
    "fix.undone": _("Fix undone"),
    "gold.near_duplicates": _("Gold's near-duplicates let through or held"),
    "gold.sealed": _("Gold set sealed"),
    "gold.used": _("Model scored on the gold set"),
    "guideline.published": _("Guideline published"),
    "hard_case.added": _("Hard case added"),
    "hard_case.removed": _("Hard case removed"),
    "import.done": _("File imported"),
    "import.undone": _("Import undone"),
    "job.finished": _("Job ended"),
    "label.removed": _("Label deleted or merged"),
    "llm.changed": _("Language model changed"),
    "llm.removed": _("Language model removed"),
    "llm.chosen": _("The project's language model changed"),
    "llm.dev_sent": _("Dev texts sent to the language model"),
    "member.removed": _("Member removed"),
    "member.set": _("Member's role set"),
    "model.deleted": _("Model version deleted"),
    "model.downloaded": _("Model downloaded"),
    "model.promoted": _("Model promoted"),
    "pilot.waived": _("Pilot waived"),
    "project.archived": _("Project archived"),
    "project.deleted": _("Project deleted"),
    "project.made_team": _("Project became a team project"),
    "project.reopened": _("Project taken out of the archive"),
    "project.changed": _("Project's settings changed"),
    "project.created": _("Project made"),
    "qualification.decided": _("Qualification decided"),
    "questions.accepted": _("One-span answers accepted"),
    "questions.returned": _("One-span answers returned"),
    "rounds.started": _("Rounds of machine labelling started"),
    "rounds.stopped": _("Rounds of machine labelling stopped"),
    "schema.loaded": _("Labels loaded from a file or a template"),
    "site.backed_up": _("Daily backup made"),
    "site.restored": _("Site restored from a backup"),
    "snapshot.frozen": _("Snapshot frozen"),
    "token.made": _("API token made"),
    "token.revoked": _("API token revoked"),
    "webhook.added": _("Webhook added"),
    "webhook.removed": _("Webhook removed"),
}
_DETAILS = {
    "added": _("Added"),
    "address": _("From address"),
    "admin": _("Site admin"),
    "allowed": _("Let through"),
    "authors": _("Annotators"),
    "backup": _("Backup made"),
    "batch": _("Batch id"),
    "changed": _("Changed"),
    "correction": _("Correction id"),
    "count": _("Documents"),
    "document": _("Document id"),
    "documents": _("Documents"),
    "fix": _("Fix id"),
    "format": _("Format"),
    "held": _("Held out as copies of gold"),
    "host": _("Host"),
    "job": _("Job id"),
    "kind": _("Kind"),
    "max_error": _("Highest error rate"),
    "merged_into": _("Merged into"),
    "mode": _("Mode"),
    "model": _("Model"),
    "monitor": _("Monitor"),
    "name": _("Name"),
    "number": _("Number"),
    "read_only": _("Read only"),
    "reason": _("Reason"),
    "removed": _("Removed"),
    "role": _("Role"),
    "scope": _("Scope"),
    "set": _("Question set id"),
    "size": _("Documents"),
    "split": _("Put the documents in"),
    "state": _("State"),
    "target": _("Target"),
    "tasks": _("Tasks"),
    "to": _("Given to"),
    "tokens_revoked": _("Tokens revoked"),
    "upheld": _("Appeal upheld"),
    "use": _("The file's labels"),
    "user": _("User name"),
    "value": _("Value"),
    "version": _("Version"),
} | {option.name: option.metadata["title"] for option in fields(Options)}
# For the details whose values are codes.
_CODES: dict[str, dict[str, Any]] = {
    "kind": dict(Batch.Kind.choices),
    "mode": dict(Project.Mode.choices),
    "role": dict(Member.Role.choices),
    "split": dict(Document.Split.choices),
    "state": dict(Job.State.choices) | dict(Qualification.State.choices),
    "scope": {"accepted": _("Accepted work"), "all": _("All"), "gold": _("Gold set")},
    "use": {"suggestions": _("Suggestions"), "annotations": _("Accepted work"), "text": _("Ignore them")},
}


def event_title(action: str) -> str:
    """Name an event in the reader's language."""
    return gettext(EVENTS.get(action, action))


def _value(action: str, name: str, value: Any) -> str:
    if isinstance(value, bool):
        return gettext("yes") if value else gettext("no")
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if (action, name) == ("job.finished", "kind") and value in KINDS:
        return str(KINDS[value].title)
    if name in _CODES and value in _CODES[name]:
        return gettext(str(_CODES[name][value]))
    return str(value)


def details(entry: AuditEntry) -> Iterator[tuple[str, str]]:
    """List an entry's details in the reader's language."""
    for name, value in (entry.details | entry.details.get("settings", {})).items():
        if name != "settings" and value not in (None, ""):
            yield gettext(_DETAILS.get(name, name)), _value(entry.action, name, value)
