"""Giving back what was held for the sake of gold that never came to be, or was undone."""

from django.db import transaction

from annotator.corpus.models import Document, Import
from annotator.corpus.selectors import pages, published
from annotator.corpus.splits.assign import align_groups
from annotator.corpus.splits.near_duplicates import sample_of
from extraction.chunks import chunks
from extraction.quality.near_duplicates import NearDuplicates

Split = Document.Split


def release_held(abandoned: Import) -> None:
    """They go to the pool, even those that were in dev: which those were is not kept."""
    project = abandoned.project
    # Hidden gold counts too, as its import may be under way.
    gold = project.documents.filter(split=Split.GOLD).exclude(origin=abandoned).order_by("id")
    held = project.documents.filter(split__in=[Split.HELD, Split.NEAR_GOLD])
    while True:
        protected = dict(gold.values_list("id", "text"))
        finder = NearDuplicates(
            protected.values(), sample_of(published(project)), project.options.near_duplicate
        )
        ids = set(held.values_list("id", flat=True))
        free = ids - finder.among(row for page in pages(held.values_list("id", "text")) for row in page)
        with transaction.atomic():
            project.lock()
            if protected.keys() >= set(gold.values_list("id", flat=True)):  # or else look again
                for part in chunks(sorted(free), 500):
                    held.filter(pk__in=part).update(split=Split.POOL)
                align_groups(project)
                return
