import hashlib
import tempfile
from collections import Counter

from django.core.files import File

from annotator.corpus.examples import examples
from annotator.corpus.models import Document, Snapshot
from annotator.corpus.splits import dev_set, learnable
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.web.files import store
from extraction.formats import jsonl


def take_snapshot(project: Project) -> Snapshot:
    """Accepted documents that a model may learn from, then those of dev, each marked with its split."""
    counts: Counter[str] = Counter()
    digest = hashlib.sha256()
    with tempfile.TemporaryFile() as file:
        for split, documents in (("pool", learnable(project)), ("dev", dev_set(project))):
            for line in jsonl.write(
                examples(project, documents.filter(status=Document.Status.ACCEPTED)), Counter()
            ):
                file.write(line)
                digest.update(line)
                counts[split] += 1
        name = store("snapshots", File(file))
    label_ids = {label.name: label.pk for label in label_set(project).entities}
    return Snapshot.objects.create(
        project=project, file=name, sha256=digest.hexdigest(), counts=counts, label_ids=label_ids
    )
