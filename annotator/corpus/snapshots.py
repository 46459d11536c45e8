import hashlib
import tempfile
from collections import Counter

from django.core.files import File

from annotator.corpus.models import Document, Snapshot
from annotator.corpus.records import examples
from annotator.corpus.splits.assign import dev_set, learnable
from annotator.corpus.splits.training_data import training_examples
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.web.files import store
from extraction.formats import jsonl


def take_snapshot(project: Project) -> Snapshot:
    """Accepted documents that a model may learn from, then those of dev, each marked with its split."""
    counts: Counter[str] = Counter()
    digest = hashlib.sha256()
    pool, dev = (door(project).filter(status=Document.Status.ACCEPTED) for door in (learnable, dev_set))
    offered = pool.count()
    with tempfile.TemporaryFile() as file:
        for split, rows in (("pool", training_examples(project, pool)), ("dev", examples(project, dev))):
            for line in jsonl.write(rows, Counter()):
                file.write(line)
                digest.update(line)
                counts[split] += 1
        name = store("snapshots", File(file))
    if offered > counts["pool"]:
        counts["near_dev"] = offered - counts["pool"]
    label_ids = {label.name: label.pk for label in label_set(project).entities}
    return Snapshot.objects.create(
        project=project, file=name, sha256=digest.hexdigest(), counts=counts, label_ids=label_ids
    )
