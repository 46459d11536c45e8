"""Final acceptance: one model version against the sealed gold set, with a target stated beforehand."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, cast

import orjson
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Annotation, Document
from annotator.corpus.selectors import published
from annotator.corpus.splits.hold_out import hold_near_duplicates
from annotator.jobs import services as jobs
from annotator.jobs.runner import JobRun
from annotator.learning.models import ModelVersion
from annotator.learning.serving.prediction import run_model
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.quality.gold import current_seal, uses
from annotator.quality.models import FinalAcceptance, Seal
from annotator.quality.outputs import FinalAcceptanceJson, GoldScores
from annotator.web.errors import Conflict
from annotator.workflow.models import Batch
from annotator.workflow.outputs import Interval
from extraction.chunks import chunks
from extraction.quality.sampling import f1_interval
from extraction.quality.scores import Tally, score
from extraction.spans import Example
from extraction.text import fingerprint

Split = Document.Split
_SEALED_OFF = (Split.GOLD, Split.HELD, Split.NEAR_GOLD)


@lru_cache(maxsize=16)
def _fingerprints_in(snapshot_file: str) -> frozenset[int]:
    with default_storage.open(snapshot_file) as file:
        return frozenset(fingerprint(orjson.loads(line)["text"]) for line in file)


def _read_it_in_the_pool(version: ModelVersion) -> bool:
    """Whether gold that came after its training began was, itself or as a near-duplicate, in the pool by then."""
    began = version.snapshot.created if version.snapshot else version.created
    sealed_off = published(version.project).filter(split__in=_SEALED_OFF)
    drawn = Q(came_as_gold=False, tasks__batch__kind=Batch.Kind.GOLD, tasks__batch__created__gt=began)
    late = sealed_off.filter(drawn | Q(came_as_gold=True, origin__created__gt=began), split=Split.GOLD)
    early = sealed_off.filter(came_as_gold=False, origin__created__lt=version.created)
    # Which gold text a held one is close to is not kept, so any of them counts.
    return late.exists() and (
        early.filter(pk__in=late.values("pk")).exists() or early.exclude(split=Split.GOLD).exists()
    )


def has_read_gold(version: ModelVersion) -> bool:
    """Say whether a version has read gold texts or their near-duplicates.

    Even unlabelled. What an uploaded version has read is unknown, and its score says so.
    """
    marks = set(
        published(version.project).filter(split__in=_SEALED_OFF).values_list("fingerprint", flat=True)
    )
    if not marks or version.snapshot is None:
        return False
    if not marks.isdisjoint(_fingerprints_in(version.snapshot.file)):
        return True
    return bool(version.card.get("counts", {}).get("pool_documents")) and _read_it_in_the_pool(version)


def _refuse_if_marked(version: ModelVersion) -> None:
    hold_near_duplicates(version.project)
    if has_read_gold(version):
        message = _(
            "Version %(number)s has read gold texts or their near-duplicates. Retrain, and score the new version."
        )
        raise Conflict("read_gold", message, number=version.number).at(field="version")


def start_final_acceptance(member: Member, version: ModelVersion, *, target: float) -> FinalAcceptance:
    """Count a use of the gold set, and start the job that scores a version on it."""
    project = require(member, "admin").project
    if (seal := current_seal(project)) is None:
        raise Conflict("not_sealed", _("Seal the gold set first."))
    _refuse_if_marked(version)
    with transaction.atomic():
        project.lock()
        audit.record(project, member.user, "gold.used", version=version.number, target=target)
        acceptance = project.final_acceptances.create(
            seal=seal,
            version=version,
            number=version.number,
            target=target,
            use=uses(project).count(),
            author=member.user,
        )
        acceptance.job = jobs.start(
            project=project, kind="final_acceptance", creator=member.user, trial=acceptance.pk
        )
        acceptance.save()

    return acceptance


def _sealed_examples(project: Project, seal: Seal) -> list[Example]:
    labels, examples = label_set(project), []
    for part in chunks(seal.revisions, 500):
        for revision in Annotation.objects.filter(pk__in=part).select_related("document").order_by("id"):
            answer, unknown = revision.answer(labels), labels.unknown(revision.covered)
            examples.append(
                Example(
                    revision.document.text,
                    answer.entities,
                    answer.relations,
                    categories=answer.categories,
                    meta=revision.document.meta,
                    unknown_labels=unknown,
                )
            )
    return examples


def _interval(documents: Sequence[Mapping[str, Any]], part: str) -> Interval:
    """Give the likely range of one part's F1, from each document's scores."""
    counts = (scores.get(part) for scores in documents)
    return f1_interval([Tally(c["matched"], c["found"], c["expected"]) if c else Tally() for c in counts])


def final_acceptance(run: JobRun) -> None:
    """Score a version on the sealed gold set."""
    acceptance = run.project.final_acceptances.get(pk=run.params["trial"])
    if acceptance.version is None:
        raise Conflict("no_version", _("That model version has been deleted."))
    gold = _sealed_examples(run.project, acceptance.seal)
    guesses: list[Example] = []
    for part in chunks(gold, 200):
        run.progress("scoring", len(guesses) / len(gold))
        for example, found in zip(
            part,
            run_model(acceptance.version, [Example(each.text, meta=each.meta) for each in part]),
            strict=True,
        ):
            guesses.append(
                Example(example.text, found.entities, found.relations, categories=found.categories)
            )
    each = [score([truth], [guess]) for truth, guess in zip(gold, guesses, strict=True)]
    acceptance.scores = cast(GoldScores, {**score(gold, guesses), "interval": _interval(each, "strict")})
    if "categories" in acceptance.scores:
        acceptance.scores["category_interval"] = _interval(each, "categories")
    with run.finish() as result:
        acceptance.save(update_fields=["scores"])
        result |= {
            "f1": acceptance.f1,
            "target": acceptance.target,
            "passed": acceptance.passed,
            "use": acceptance.use,
        }


def show_final_acceptance(acceptance: FinalAcceptance) -> FinalAcceptanceJson:
    """Write one use of the gold set as the API gives it."""
    return FinalAcceptanceJson(
        id=acceptance.pk,
        version=acceptance.number,
        target=acceptance.target,
        use=acceptance.use,
        passed=acceptance.passed,
        scores=acceptance.scores,
        created=acceptance.created,
        uploaded=acceptance.version is not None and acceptance.version.snapshot_id is None,
        by=acceptance.author.username,
        job=acceptance.job_id,
    )
