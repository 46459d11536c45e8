"""An import checks every line, and only then writes chunks, which stay hidden until the end."""

import gc
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Document, Import
from annotator.corpus.splits.assign import align_groups, mark_read
from annotator.corpus.splits.hold_out import hold_near_duplicates
from annotator.exchange.imports.identity import Entry, identify, in_chunks
from annotator.exchange.imports.new_labels import (
    activate_labels,
    add_attributes,
    group_categories,
    reserve_labels,
)
from annotator.exchange.imports.options import ImportOptions, prepared, source_of
from annotator.exchange.imports.plan import READ_BY_A_MODEL, Addition, ImportPlanner, PlannedDocument
from annotator.exchange.imports.undo import clear
from annotator.exchange.imports.writer import COUNTS, Writer
from annotator.exchange.models import Upload
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.prelabels.models import Rule
from annotator.prelabels.rules import fill_rule, save_rule
from annotator.projects import audit
from annotator.projects.access import member_for
from annotator.projects.models import Member, Project
from annotator.web.files import store
from annotator.web.rows import refresh_statistics
from annotator.workflow.batches.transitions import withdraw_near_gold_tasks
from extraction.chunks import chunks
from extraction.errors import Refused
from extraction.formats import BadLines, Source
from extraction.formats.base import located
from extraction.formats.losses import describe
from extraction.formats.scratch import Spool
from extraction.formats.unread import Doubts
from extraction.rules.prodigy import is_pattern_file, read_patterns

Chunk = tuple[list[PlannedDocument], list[Addition]]
_MANY = 1000
_USUAL_THRESHOLDS = gc.get_threshold()


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """A chunk is thousands of small objects with no cycles. Searching them for garbage took a quarter of the time."""
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*_USUAL_THRESHOLDS)


def imports_of(member: Member) -> QuerySet[Import]:
    """Select the finished imports that a member may see."""
    done = member.project.imports.filter(published=True).order_by("-id")
    return done if member.may("admin") else done.exclude(job__admins_only=True)


def keep_upload(project: Project, creator: User | None, file: File[Any]) -> Upload:
    """Store a file until its preview or its import."""
    name = (file.name or "").rpartition("/")[2].replace("\x00", "")[-255:]
    return Upload.objects.create(project=project, creator=creator, file=store("uploads", file), name=name)


def create_import(
    *,
    project: Project,
    creator: User | None,
    file: File[Any] | Upload,
    read_by_a_model: bool = False,
    **options: Any,
) -> Job:
    """Make the job that imports a file. `options` are the fields of ImportOptions."""
    chosen = ImportOptions(**options)
    upload = file if isinstance(file, Upload) else keep_upload(project, creator, file)
    params: dict[str, Any] = {
        "upload": upload.pk,
        "name": upload.name,
        "options": vars(chosen),
        "read_by_a_model": read_by_a_model,
    }
    return jobs.create(
        project=project, kind="import", creator=creator, admins_only=chosen.split == "gold", **params
    )


def _entries(run: JobRun, source: Source, options: ImportOptions, bad: BadLines) -> Iterator[Entry]:
    creator = run.job.creator
    may_seal = creator is None or member_for(creator, run.project.pk, "lead").may("admin")
    rows = prepared(run.project, source, options)
    doubts = Doubts() if options.use == "annotations" and not options.trust_anyway else None
    for entry in bad.sift(identify(run.project, rows, options.split)):
        if doubts:
            doubts.see(entry.example)
        if entry.gold and not may_seal:
            raise located(
                Refused("gold_needs_admin", _("Only an admin can import gold documents.")), entry.example
            )
        yield entry
    bad.check(source.name, allowed=options.skip_bad)
    if doubts:
        doubts.check(source.notes, source.name)


def _import_documents(run: JobRun, source: Source, options: ImportOptions, spool: Spool[Chunk]) -> None:
    project, bad = run.project, BadLines()
    planner = ImportPlanner(project, options, source.notes)
    run.progress("checking", 0)
    for entries in in_chunks(_entries(run, source, options, bad)):
        run.progress("checking", source.progress)
        if options.skip_bad or not bad.count:
            spool.add(planner.plan(entries))
    reserved, labels = reserve_labels(project, planner.found.labels)
    origin = project.imports.create(
        job=run.job, attempt=run.job.attempt, name=source.name, repeats=sorted(planner.repeats)
    )
    writer = Writer(origin, labels, source.notes, planner.found.unsaid(labels))
    for number, (documents, _additions) in enumerate(spool):
        run.progress("writing", number / len(spool))
        if documents:
            writer.write(documents)
    if writer.counts["added"] + writer.counts["passages"] > _MANY:
        refresh_statistics(Document, Import)
    hold_near_duplicates(project, including=origin, progress=lambda share: run.progress("screening", share))
    # These show at once, so they come last, and after their labels. Clearing the import takes them back.
    for number, (_documents, additions) in enumerate(spool if planner.known else ()):
        run.progress("attaching", number / len(spool))
        for some in chunks(additions, 1000):
            with transaction.atomic():
                activate_labels(project, reserved)
                writer.attach(some)
    with run.finish() as result:
        activate_labels(project, reserved)
        group_categories(project, reserved, planner.found, source.groups)
        add_attributes(project, planner.found, source.notes)
        if project.imports.filter(pk__in=planner.repeats, published=True).count() < len(planner.repeats):
            raise Refused(
                "import_undone",
                _("An import with some of the same documents was undone meanwhile. Import this file again."),
            )
        Import.objects.filter(pk=origin.pk).update(published=True)
        if run.params.get("read_by_a_model"):
            mark_read(origin.documents.all())
        planned_for_dev = origin.documents.filter(split="dev").count()
        writer.note_moves(align_groups(project))
        if options.split == "dev":
            source.notes[READ_BY_A_MODEL] += max(
                planned_for_dev - origin.documents.filter(split__in=["dev", "held"]).count(), 0
            )
        withdraw_near_gold_tasks(project)
        result |= writer.counts | {
            "import": origin.pk,
            "skipped": max(planner.known - writer.counts["updated"], 0),
            "format": source.seen["format"],
            "encoding": source.seen.get("encoding", ""),
            "labels_created": [label.name for label in reserved],
            "held": project.documents.filter(split=Document.Split.HELD, origin=origin).count(),
            "notes": describe(source.notes),
            "bad": bad.count,
            "bad_lines": [error.to_json() | {"message": error.explain()} for error in bad.listed],
        }
        if writer.counts["accepted"] > _MANY:
            jobs.start(project=project, kind="near_dev")
        details = {"name": source.name, "use": options.use, "split": options.split, "added": result["added"]}
        audit.record(project, run.job.creator, "import.done", **details)


def _import_patterns(run: JobRun, source: Source, options: ImportOptions) -> None:
    project, found = run.project, read_patterns(source).items()
    lists = [
        (name, folds, terms) for (label, folds), terms in found if (name := options.labels.get(label, label))
    ]
    with run.finish() as result:
        reserved, _labels = reserve_labels(
            project, {("entity", label): None for label, _folds, _terms in lists}
        )
        activate_labels(project, reserved)
        made = 0
        for label, folds, terms in lists:
            rule = fill_rule(
                Rule(project=project, kind="dictionary"),
                label=label,
                terms=terms,
                fold=folds,
                name=source.name,
            )
            if not project.rules.filter(label=rule.label_id, body=rule.body, fold=folds).exists():
                save_rule(rule)
                made += 1
        result |= dict.fromkeys([*COUNTS, "skipped"], 0) | {"format": "prodigy-patterns", "rules": made}
        result |= {"labels_created": [label.name for label in reserved], "notes": describe(source.notes)}


def import_file(run: JobRun) -> None:
    """Import a job's file, of documents or of patterns."""
    options = ImportOptions(**run.params["options"])
    if not (upload := Upload.objects.filter(pk=run.params["upload"]).first()):
        raise Refused("upload_gone", _("The uploaded file is no longer kept. Upload it again."))
    # Only one import runs in a project, so these are dead.
    for origin in run.project.imports.filter(published=False):
        for _piece in clear(origin):
            run.progress("checking", 0)
    source = source_of(upload, options)
    if not options.format and is_pattern_file(source):
        _import_patterns(run, source, options)
    else:
        with closing(Spool[Chunk]()) as spool, _collecting_rarely():
            _import_documents(run, source, options, spool)
    Upload.objects.filter(pk=upload.pk).update(project=None)  # served; the tick removes it
