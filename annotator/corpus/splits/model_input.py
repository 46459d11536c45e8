"""What a job calls to give documents to a model: it settles what the door needs settled, then reads through it."""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Iterator

from django.core.files import File
from django.db.models import Q

from annotator.corpus.models import Document, Snapshot
from annotator.corpus.splits import assign
from annotator.corpus.splits.hold_out import hold_near_duplicates
from annotator.corpus.splits.training_data import ACCEPTED, learnable, scoring_examples, training_examples
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.web.files import store
from annotator.web.transactions import one_moment
from extraction.formats import jsonl
from extraction.spans import Example


def _release(project: Project, which: Q) -> None:
    hold_near_duplicates(project)
    assign.release_to_models(project, learnable(project).filter(which))


def hand_to_models(project: Project, which: Q) -> Iterator[tuple[int, Example]]:
    """Give those of these documents that a model may read, by id. They can then never become dev."""
    _release(project, which)
    return training_examples(project, which)


def dev_examples(project: Project, which: Q = ACCEPTED) -> dict[int, Example]:
    """Give dev documents to score a model on, by id."""
    hold_near_duplicates(project)
    return dict(scoring_examples(project, which))


def take_snapshot(project: Project) -> Snapshot:
    """Store, as of one moment, the accepted documents that a model may learn from and then those of dev."""
    assign.stop_keeping_for_dev(project)
    _release(project, ACCEPTED)
    counts: Counter[str] = Counter()
    digest = hashlib.sha256()
    with tempfile.TemporaryFile() as file:
        with one_moment():
            project.refresh_from_db()
            label_ids = {label.name: label.pk for label in label_set(project).entities}
            offered = learnable(project).filter(ACCEPTED, model_use=Document.ModelUse.READ).count()
            for split, read in (("pool", training_examples), ("dev", scoring_examples)):
                for line in jsonl.write((example for _pk, example in read(project, ACCEPTED)), Counter()):
                    file.write(line)
                    digest.update(line)
                    counts[split] += 1
        name = store("snapshots", File(file))
    if offered > counts["pool"]:
        counts["near_dev"] = offered - counts["pool"]
    return Snapshot.objects.create(
        project=project, file=name, sha256=digest.hexdigest(), counts=counts, label_ids=label_ids
    )
