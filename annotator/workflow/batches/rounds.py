"""What a batch's state machine asks of its kind. There are three: whole documents, partial answers, and a machine's."""

from typing import Any

from annotator.workflow.batches.gates import sample_size, spot_check_counts
from annotator.workflow.models import Batch, Task
from extraction.quality.sampling import GROWTH, is_close


class Rounds:
    """The tasks that one batch's rounds add, and what its end does to the work."""

    may_be_returned = True  # or else a batch that fails is cancelled

    def __init__(self, batch: Batch) -> None:
        self.batch = batch

    def new_task(self, document_id: int, **details: Any) -> Task:
        """Make an unsaved task of the current round. Unless told otherwise, it goes ahead of first opinions."""
        details.setdefault("priority", Task.Priority.FINISHING)
        batch = self.batch
        return Task(
            project_id=batch.project_id, batch=batch, round=batch.round, document_id=document_id, **details
        )

    def sample_size(self) -> int:
        """Count the spot checks that the round should have. Under double sampling, a close result triples them."""
        first = sample_size(self.batch.options, self.batch.size)
        return GROWTH * first if self.batch.options.double_sampling and self._was_close(first) else first

    def _was_close(self, size: int) -> bool:
        """Judge the first sample alone, so that the answer stays the same once the second is drawn."""
        checks = self.batch.round_tasks().filter(purpose__in=Task.CHECKS).order_by("id")
        first = list(checks.values_list("pk", flat=True)[:size])
        counts = spot_check_counts(Task.objects.filter(pk__in=first))
        rates = [
            (counts["errors"], counts["entities"]),
            (counts["relation_errors"], counts["relations"]),
            (counts.get("category_errors", 0), counts.get("categories", 0)),
        ]
        limit = self.batch.max_error_rate
        # One rate that is far over the bar decides, however close the others are.
        hopeless = any(
            errors > limit * judged and not is_close(errors, judged, limit) for errors, judged in rates
        )
        return counts["checked"] == size and not hopeless and any(is_close(*rate, limit) for rate in rates)

    def missing_checks(self) -> int:
        """Count the spot checks that the round's sample still lacks."""
        drawn = self.batch.round_tasks().filter(purpose__in=Task.CHECKS).count()
        return max(self.sample_size() - drawn, 0)

    def has_work(self) -> bool:
        """Say whether anything is left in the batch to accept."""
        raise NotImplementedError

    def has_unchecked_work(self) -> bool:
        """Say whether a new round would have anything to draw its sample from."""
        raise NotImplementedError

    def draw_second_opinions(self) -> None:
        """Draw one share of blind second opinions, if the kind has any."""

    def fill_sample(self) -> bool:
        """Draw the round's sample, or replace what was withdrawn from it. Returns whether it drew."""
        raise NotImplementedError

    def draw_rework(self) -> None:
        """Send what has not been checked back to its authors, or to anyone for those who have left."""
        raise NotImplementedError

    def raise_disputes(self) -> bool:
        """Make an adjudication task for each disagreement. Returns whether there was any."""
        return False

    def accept(self, review: str) -> None:
        """Put the work into effect."""
        raise NotImplementedError

    def release(self) -> None:
        """Give up the documents of a batch that is being cancelled."""
