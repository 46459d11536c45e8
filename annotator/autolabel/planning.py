"""What a labeller could take at each error bar, planned from the errors that it has really made."""

from collections import Counter
from statistics import mean

from django.db.models import Exists, F, OuterRef, QuerySet

from annotator.autolabel.labellers import Labeller
from annotator.autolabel.models import MachineAnswer
from annotator.autolabel.outputs import Offer
from annotator.autolabel.scoring import answer_some, answers, free_documents
from annotator.corpus.models import Annotation, Document
from annotator.corpus.search.selection import Selection
from annotator.corpus.splits.model_input import dev_examples
from annotator.corpus.splits.training_data import dev_set, learnable
from annotator.jobs.runner import JobRun
from annotator.learning.selectors import accepted
from annotator.learning.versions.evaluation import CHUNK_CHARACTERS
from annotator.projects.comparison import differences
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.workflow.batches.draw import proposed_size
from annotator.workflow.batches.gates import counts_by_check
from annotator.workflow.models import Batch, Task
from extraction.chunks import chunks
from extraction.selection.machine_cut import Outlook, Plan, Seen, outlook_of, plan

BARS = (0.02, 0.05, 0.10, 0.15)
LOOKED_AT = 1000  # random documents, from which a whole selection is estimated
MAX_SIZE = 50_000  # of one batch, since it is made and accepted in one transaction
ROUND_SENTENCES = 300  # for people, in a round
_ROUNDS_THAT_TEACH = 4  # after so many rounds' worth of labels, one more changes a model little
_TIMED = 500


def _own_batches(labeller: Labeller) -> QuerySet[Batch]:
    return labeller.project.batches.filter(kind=Batch.Kind.MACHINE, plan__labeller=labeller.name)


def _has_changed(labeller: Labeller, batch: Batch) -> bool:
    return labeller.replaced_since(batch.plan["edition"]).filter(document__tasks__batch=batch).exists()


def errors_seen(run: JobRun, labeller: Labeller) -> list[Seen]:
    """Compare the labeller with people: on dev, and in the checks of its earlier batches."""
    labels, seen = label_set(run.project), list[Seen]()
    answered = set(labeller.able_to_answer(dev_set(run.project)).values_list("pk", flat=True))
    dev = [(pk, each) for pk, each in dev_examples(run.project).items() if pk in answered]
    for chunk in chunks(dev, CHUNK_CHARACTERS, lambda row: len(row[1].text)):
        run.progress("testing", len(seen) / len(dev))
        examples = dict(chunk)
        for pk, found in labeller(examples).items():
            wrong = differences(labels, found.answer, examples[pk].answer, examples[pk].unknown_labels)
            seen.append(Seen.of(outlook_of(found), wrong))
    telling = [batch for batch in _own_batches(labeller) if not _has_changed(labeller, batch)]
    checks = Task.objects.filter(batch__in=telling, purpose=Task.Purpose.CHECK)
    documents, counts = dict(checks.values_list("pk", "document")), counts_by_check(checks)
    stored = MachineAnswer.objects.filter(document__tasks__in=checks).values_list("document", "outlook")
    outlooks = {pk: Outlook(*outlook) for pk, outlook in stored}
    return seen + [
        Seen(outlooks[documents[pk]], (each["errors"], each["relation_errors"], each["category_errors"]))
        for pk, each in counts.items()
        if documents[pk] in outlooks
    ]


def untried(labeller: Labeller, documents: QuerySet[Document], bar: float) -> QuerySet[Document]:
    """Leave out what this labeller has failed to prove at this bar, or a lead gave up once its check had begun.

    Trying again until a sample passes would raise the chance of a false pass. A document with a new suggestion,
    from other instructions or a later import, is untried, as it would be by a new version.
    """
    begun = Task.objects.filter(batch=OuterRef("pk"), purpose=Task.Purpose.CHECK, state=Task.State.DONE)
    ended = _own_batches(labeller).filter(Exists(begun), state=Batch.State.CANCELLED)
    for batch in (each for each in ended if each.max_error_rate >= bar):
        renewed = labeller.replaced_since(batch.plan["edition"]).filter(document=OuterRef("pk"))
        documents = documents.filter(~Exists(batch.tasks.filter(document=OuterRef("pk"))) | Exists(renewed))
    return documents


def surest(labeller: Labeller, documents: QuerySet[Document], bar: float) -> QuerySet[MachineAnswer]:
    """Select the whole answers for these documents, those with the least risk first."""
    whole = answers(labeller, untried(labeller, documents, bar)).filter(answer__isnull=False)
    return whole.order_by(F("expected") - bar * F("marks"), "document")


def at_random(documents: QuerySet[Document], count: int) -> list[int]:
    """Draw the ids of so many documents."""
    return list(documents.order_by("?").values_list("pk", flat=True)[:count])


def look_at_some(run: JobRun, labeller: Labeller, selection: Selection) -> tuple[QuerySet[Document], float]:
    """Answer for a random part of a selection. Returns that part, and for how many documents each stands."""
    documents = free_documents(labeller, selection)
    ids = at_random(documents, LOOKED_AT)
    answer_some(run, labeller, ids)
    some = Document.objects.filter(pk__in=ids)
    # Those that are held back for dev were not read, and a batch would take them too.
    return some, documents.count() / max(answers(labeller, some).count(), 1)


def estimate(
    labeller: Labeller, some: QuerySet[Document], weight: float, seen: list[Seen], bar: float
) -> Plan | None:
    """Plan a selection's batch from a random part of it."""
    pool = [Outlook(*each) for each in surest(labeller, some, bar).values_list("outlook", flat=True)]
    return plan(pool[: max(round(MAX_SIZE / (weight or 1)), 1)], seen, bar, weight=weight)


def still_learning(project: Project, size: int) -> bool:
    """Say whether so many more labelled documents would be a good part of all that a retrain learns from."""
    return not accepted(learnable(project))[_ROUNDS_THAT_TEACH * size - 1 :].exists()


def seconds_a_document(project: Project) -> float | None:
    """Measure the team's pace in its latest labelling. None until someone has labelled here."""
    timed = Annotation.objects.filter(document__project=project, purpose=Task.Purpose.LABEL).exclude(
        seconds=None
    )
    seconds = [each or 0 for each in timed.order_by("-id").values_list("seconds", flat=True)[:_TIMED]]
    return mean(seconds) if seconds else None


def _offer(bar: float, found: Plan | None, pace: float | None) -> Offer:
    size, sample = (found.size, found.checks) if found else (0, 0)
    return {
        "max_error": bar,
        "documents": size,
        "sample": sample,
        "largest_sample": found.looks[-1] if found else 0,
        "chance": min(found.chance, 0.99) if found else None,  # a forecast is never sure
        "hours_saved": None if pace is None else (size - sample) * pace / 3600,
    }


def make_offers(run: JobRun) -> None:
    """Say what a machine batch could take at each bar, and commit to nothing."""
    labeller, selection = (
        Labeller.of(run.project, run.params["source"], run.job.pk),
        Selection(**run.params["selection"]),
    )
    seen, (some, weight) = errors_seen(run, labeller), look_at_some(run, labeller, selection)
    pace, totals = seconds_a_document(run.project), Counter[str]()
    for each in seen:
        totals.update(errors=round(sum(each.errors)), marks=round(sum(each.outlook.marks)))
    with run.finish() as result:
        result |= {
            "labeller": labeller.name,
            "pool": free_documents(labeller, selection).count(),
            "compared": len(seen),
            "errors": totals["errors"],
            "marks": totals["marks"],
            "still_learning": still_learning(run.project, proposed_size(run.project, ROUND_SENTENCES)),
            "offers": [_offer(bar, estimate(labeller, some, weight, seen, bar), pace) for bar in BARS],
        }
