"""An import reads its file twice: to check every line, then to write chunks that stay hidden until the end."""

from collections.abc import Iterator
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import F, QuerySet
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Document, Import
from annotator.corpus.selectors import pages
from annotator.corpus.splits import settle_copies
from annotator.exchange.identity import Entry, identify
from annotator.exchange.writing import Writer
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.running import Run
from annotator.projects import audit
from annotator.projects.access import member_for
from annotator.projects.labels import LabelSet, check_room, label_set, save_label
from annotator.projects.models import Label, Project
from annotator.web.files import local_path, store
from annotator.workflow.transitions import withdraw_gold_copies
from extraction.chunks import chunks
from extraction.errors import Refused
from extraction.formats import Format, Source, good_rows, reader_for

USES = ("suggestions", "annotations", "text")
SPLITS = ("pool", "dev", "gold")
CHUNK = 1000  # documents of sentence length; short, so that a submit never waits long for the database


def create_import(
    *,
    project: Project,
    creator: User | None,
    file: "File[Any]",
    use: str = "suggestions",
    split: str = "pool",
    format: str = "",
    encoding: str = "",
) -> Job:
    name = (file.name or "").rpartition("/")[2][:255]
    params = {
        "file": store("uploads", file),
        "name": name,
        "use": use,
        "split": split,
        "format": format,
        "encoding": encoding,
    }
    return jobs.create(project=project, kind="import", creator=creator, admins_only=split == "gold", **params)


def _entries(run: Run, source: Source, found: Format, stage: str) -> Iterator[Entry]:
    rows = identify(run.project, found.read(source), run.params["split"])
    for entry in good_rows(rows, source.name):
        run.progress(stage, source.progress)
        yield entry


def _check(run: Run, entries: Iterator[Entry]) -> list[tuple[str, str]]:
    """Returns the kind and name of each label that the new documents use."""
    names: dict[tuple[str, str], None] = {}
    creator = run.job.creator
    may_seal = creator is None or member_for(creator, run.project.pk, "lead").may("admin")
    for entry in entries:
        if entry.gold and not may_seal:
            raise Refused("gold_needs_admin", _("Only an admin can import gold documents.")).at(
                line=entry.example.line
            )
        if not entry.known and run.params["use"] != "text":
            names.update(((Label.Kind.ENTITY.value, span.label), None) for span in entry.example.entities)
            names.update(((Label.Kind.RELATION.value, link.label), None) for link in entry.example.relations)
            check_room(len(names))
    return list(names)


def _reserve_labels(project: Project, names: list[tuple[str, str]]) -> tuple[list[Label], LabelSet]:
    """Rows need label ids, but a failed import must leave no label behind. So new ones start inactive."""
    project.refresh_from_db()
    known = label_set(project)
    missing = [name for name in names if name not in known.ids]
    check_room(len(known.ids) + len(missing))
    reserved = [
        Label.objects.create(project=project, kind=kind, name=name, active=False) for kind, name in missing
    ]
    as_if_active = [Label(pk=label.pk, kind=label.kind, name=label.name) for label in reserved]
    return reserved, LabelSet(known.entities + known.relations + as_if_active)


def _activate(project: Project, label: Label) -> None:
    if made_meanwhile := project.labels.filter(active=True, kind=label.kind, name=label.name).first():
        label.merged_into = made_meanwhile
        label.save()
        project.restamp()
    else:
        save_label(label)


def import_file(run: Run) -> None:
    project, params = run.project, run.params
    _clear(project.imports.filter(published=False))  # only one import runs in a project, so these are dead
    source = Source(local_path(params["file"]), params["name"], params["encoding"])
    found = reader_for(source, params["format"])
    reserved, labels = _reserve_labels(project, _check(run, _entries(run, source, found, "checking")))
    origin = Import.objects.create(project=project, job=run.job, attempt=run.job.attempt, name=source.name)
    writer = Writer(origin, labels, use=params["use"], split=params["split"])
    for chunk in chunks(
        _entries(run, source, found, "writing"), CHUNK * 200, lambda entry: 200 + len(entry.example.text)
    ):
        writer.write(chunk)
    with run.finish() as result:
        project.lock()
        for label in reserved:
            _activate(project, label)
        Import.objects.filter(pk=origin.pk).update(published=True)
        settle_copies(project)
        withdraw_gold_copies(project)
        result |= writer.counts | {"format": found.name, "encoding": source.encoding}
        result |= {
            "labels_created": [label.name for label in reserved],
            "held": origin.documents.filter(split=Document.Split.HELD).count(),
        }
        audit.record(
            project,
            run.job.creator,
            "import.done",
            name=source.name,
            use=params["use"],
            split=params["split"],
            added=result["added"],
        )


def _clear(imports: QuerySet[Import]) -> None:
    for origin in imports:
        for page in pages(origin.documents.values_list("id")):
            Document.objects.filter(pk__in=[pk for (pk,) in page]).only("pk").delete()
        origin.delete()


def clear_abandoned_imports() -> None:
    """Remove the hidden rows of imports that failed or were cancelled, and uploads that have served."""
    _clear(
        Import.objects.filter(published=False).exclude(
            job__state=Job.State.RUNNING, job__attempt=F("attempt")
        )
    )
    for job in Job.objects.filter(kind="import", params__has_key="file").exclude(state__in=Job.OPEN):
        default_storage.delete(job.params.pop("file"))
        job.save(update_fields=["params"])
